"""What the release was given to store. Every field has a value of its own, and none has its default."""

RECORD = {
    "label": '夜间 run, "before"',
    "created": "2026-09-21T14:13:20+08:00",
    "outputs": ("rank0_ascend_pt", "decode/rank1_ascend_pt"),
    "simulated": True,
    "server": {
        "url": "https://prefill.example:8443",
        "ssh_host": "prefill-node.example",
        "model": "example/prefill-model",
        "profile_dir": "/srv/prefill/profiles",
        "versions": {
            "vllm": "0.18.1",
            "vllm_ascend": "0.18.0",
            "torch_npu": "2.9.0",
            "cann": "8.5.0",
            "driver": "25.2.0",
        },
        "flags": {"--enforce-eager": "", "--max-num-seqs": "48"},
        "environment": {"TASK_QUEUE_ENABLE": "2"},
        "npu_smi": "| 0 910B3 | OK |\n| 1 910B3 | OK |",
    },
    "other_servers": (
        {
            "url": "http://decode.example:8001",
            "ssh_host": "decode-node.example",
            "model": "example/decode-model",
            "profile_dir": "/srv/decode/profiles",
            "versions": {"vllm": "0.13.0"},
            "flags": {"--tensor-parallel-size": "4"},
            "environment": {"HCCL_OP_EXPANSION_MODE": "AIV"},
            "npu_smi": "| 2 910B4 | OK |",
        },
    ),
    "load": {
        "kind": "image",
        "requests": 12,
        "concurrency": 3,
        "prompt_tokens": 257,
        "max_tokens": 33,
        "delay_s": 1.75,
    },
    "profile_started_ns": 1_790_000_000_000_000_001,
    "profile_stopped_ns": 1_790_000_004_000_000_003,
    "clock_offset_ns": -1_234_567,
    "profiled": {
        "source": "metrics",
        "duration_s": 4.25,
        "request_count": 11,
        "failed_count": 1,
        "prompt_tokens": 2827,
        "output_tokens": 363,
        "tokens_per_second": 85.5,
        "time_to_first_token": {"mean_s": 0.21, "p50_s": 0.19, "p99_s": 0.43},
        "time_per_token": {"mean_s": 0.031, "p50_s": 0.029, "p99_s": 0.047},
        "end_to_end": {"mean_s": 1.21, "p50_s": 1.13, "p99_s": 1.97},
    },
    "unprofiled": {
        "source": "bench.json",
        "duration_s": 3.125,
        "request_count": 10,
        "failed_count": 2,
        "prompt_tokens": 2570,
        "output_tokens": 330,
        "tokens_per_second": 105.6,
        "time_to_first_token": {"mean_s": 0.17, "p50_s": 0.16, "p99_s": 0.37},
        "time_per_token": {"mean_s": 0.023, "p50_s": 0.022, "p99_s": 0.041},
        "end_to_end": {"mean_s": 0.91, "p50_s": 0.87, "p99_s": 1.49},
    },
    "profiler_overhead": 0.348,
    "requests": (
        {
            "sent_ns": 1_790_000_000_100_000_005,
            "first_token_ns": 1_790_000_000_300_000_007,
            "ended_ns": 1_790_000_001_300_000_009,
            "prompt_tokens": 259,
            "output_tokens": 31,
            "error": "The connection was closed.",
            "cut_short": True,
        },
    ),
    "metrics": (
        {
            "time_ns": 1_790_000_000_500_000_011,
            "in_flight": 4,
            "running": 5.0,
            "waiting": 6.0,
            "kv_cache_usage": 0.625,
            "prompt_tokens": 91_001.0,
            "generation_tokens": 17_003.0,
            "preemptions": 7.0,
            "prefix_cache_hits": 801.0,
            "prefix_cache_queries": 2_403.0,
        },
    ),
    "warnings": ("One request failed.", "时钟不一致。"),
}

SETTINGS = {
    "language": "zh_CN",
    "theme": "dark",
    "recent": (
        {"path": "/srv/captures/最新", "label": "最新"},
        {"path": "D:\\captures\\older run", "label": "older run"},
    ),
    "geometry": "AdnQywADAAAAAAAKAAAAFA==",
    "splitters": {"timeline": (610, 190), "gaps": (300, 420, 80)},
    "columns": {"operators": {"p99_ns": True, "min_ns": False}},
}

SERVERS = (
    {
        "url": "https://prefill.example:8443",
        "ssh": "serve@prefill-node.example:2222",
        "name": "预填充",
        "key_file": "~/.ssh/prefill_key",
        "jump": "gate1.example,gate2.example",
        "ssh_config": "~/.ssh/prefill_config",
        "tunnel": "always",
        "container": "vllm-prefill",
        "exec_prefix": "kubectl exec prefill-0 --",
        "profile_dir": "/srv/prefill/profiles",
        "python": "/opt/prefill/bin/python",
        "model": "example/prefill-model",
        "ca_file": "~/certificates/prefill.pem",
        "verify_tls": False,
    },
    {
        "url": "http://decode.example:8001",
        "ssh": "decode-alias",
        "name": "decode",
        "key_file": "C:\\keys\\decode_key",
        "jump": "serve@gate3.example:2200",
        "ssh_config": "C:\\keys\\config",
        "tunnel": "never",
        "container": "vllm-decode",
        "exec_prefix": "kubectl exec decode-0 --",
        "profile_dir": "/srv/decode/profiles",
        "python": "/opt/decode/bin/python",
        "model": "example/decode-model",
        "ca_file": "C:\\certificates\\decode.pem",
        "verify_tls": False,
    },
)

LIBRARY = (
    {
        "path": "/srv/captures/最新",
        "label": "最新",
        "model": "example/prefill-model",
        "created": "2026-09-21T14:13:20+08:00",
        "server": "预填充",
        "rank_count": 8,
        "window_ns": 4_000_000_002,
        "operator_share": 0.375,
        "tokens_per_second": 85.5,
        "simulated": True,
    },
    {
        "path": "D:\\captures\\older run",
        "label": "older run",
        "model": "example/decode-model",
        "created": "2026-09-20T09:01:02-07:00",
        "server": "decode",
        "rank_count": 2,
        "window_ns": 950_000_013,
        "operator_share": 0.8125,
        "tokens_per_second": 412.25,
        "simulated": True,
    },
)

PENDING = {
    "id": "a1b2c3",
    "destination": "/srv/captures/pending",
    "instances": tuple(
        {
            "server": server,
            "state": state,
            "profile_dir": f"/srv/discovered/{number}",
            "server_started": 1_789_990_000.25 + number,
            "restarted": 1_790_000_002.5 + number,
            "earlier_outputs": (f"earlier{number}_ascend_pt",),
            "outputs": (f"rank{number}_ascend_pt", f"frontend{number}.json.gz"),
        }
        for number, (server, state) in enumerate(
            [(SERVERS[0], "may_be_on"), (SERVERS[1], "stop_sent"), (SERVERS[0], "stopped")]
        )
    ),
    "record": RECORD,
    "ranks": (0, 2, 5),
    "all_files": True,
}

MARKED_CAPTURE = "/srv/captures/最新"
MARKERS = (
    {"name": "首个 token", "start_ns": 1_790_000_000_300_000_007, "end_ns": 1_790_000_000_300_000_007},
    {"name": "slow step", "start_ns": 1_790_000_001_000_000_013, "end_ns": 1_790_000_001_050_000_017},
)
