"""Run by the Python of a real vLLM: parses each list of arguments on stdin as `vllm serve` does."""

import dataclasses
import enum
import json
import sys


def plain(value):
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return value.name if isinstance(value, enum.Enum) else str(value)


def answer(value):
    print("\nANSWER", json.dumps(value, default=plain), flush=True)


if __name__ == "__main__":
    sys.path.pop(0)  # this folder has a stand-in called vllm
    import vllm
    from vllm.entrypoints.cli.serve import ServeSubcommand
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    parser = FlexibleArgumentParser()
    serve = ServeSubcommand().subparser_init(parser.add_subparsers(dest="subparser"))
    options = [
        (action.option_strings, str(action.nargs)) for action in serve._actions if action.option_strings
    ]
    answer([vllm.__version__, options])
    for line in sys.stdin:
        try:
            settings = vars(parser.parse_args(json.loads(line)))
            (settings.get("additional_config") or {}).get("x", {}).pop("api_key", None)
            transfer = settings["kv_transfer_config"]
            settings["kv_transfer_config"] = transfer and (transfer.kv_connector, transfer.kv_role)
        except (SystemExit, Exception) as error:
            settings = {"error": f"{error!r} for {line}"}
        answer(settings)
