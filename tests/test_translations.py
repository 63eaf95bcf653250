"""The Chinese catalogue is complete and sound, and every way out of the program uses it."""

import ast
import json
import os
import re
import runpy
import string
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from jinja2 import Environment, nodes
from rich.cells import cell_len

from viewer.cli.main import COMMANDS
from viewer.demo import demo_capture
from viewer.store.settings import Settings, write_settings
from viewer.support import i18n

ROOT = Path(__file__).resolve().parents[1]
tool = SimpleNamespace(**runpy.run_path(str(ROOT / "packaging" / "translations.py")))

RUN_THE_TOOL = "run: python packaging/translations.py"
LOCALE_VARIABLES = ("ASCEND_VIEWER_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
CHINESE = re.compile("[\u4e00-\u9fff]")
# Three words in a row, or a capitalised word before another. Names, flags and commands are neither.
ENGLISH = re.compile(r"(?<![\w.-])(?:[a-z]+ [a-z]+ [a-z]+|[A-Z][a-z]+ [a-z]{2,})(?![\w=(-])")
NAMES = re.compile(r"vllm bench serve|git lfs pull|from torch_npu.*|PyTorch trace|Chrome trace|CANN toolkit")
VERBATIM = re.compile(
    r"--[a-z][a-z-]+|\b[A-Z]+(?:_[A-Z]+)+\b|\b\w+\.(?:csv|json|sh)\b|\b[a-z]+(?:_[a-z]+)+\b"
)
# Calls whose literal arguments reach the screen.
SHOWN = re.compile(
    r"ViewerError|Notice|Check|say|warn|Label|Button|Card|Banner|Badge|EmptyState|show_toast|set_tooltip"
    r"|set_text|set(Text|WindowTitle|ToolTip|PlaceholderText|AccessibleName)|add(Action|Menu|Tab|Row)"
)


@pytest.fixture(scope="module")
def catalog():
    return tool.read()


@pytest.fixture(scope="module")
def pairs(catalog):
    return [(tool.english(each), tool.chinese(each)) for each in tool.messages(catalog) if tool.chinese(each)]


@pytest.fixture(scope="module")
def calls():
    """The place, the function's name and the node of every call in the source."""
    return [
        (
            f"{path.relative_to(ROOT)}:{node.lineno}",
            getattr(node.func, "id", getattr(node.func, "attr", "")),
            node,
        )
        for path in (ROOT / "viewer").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
    ]


def fields(text):
    return {field[1:] for field in string.Formatter().parse(text) if field[1] is not None}


def english_in(text):
    return ENGLISH.findall(NAMES.sub("", text))


def run(*arguments, **variables):
    """In a process of its own, because the help of options is translated on import."""
    environment = {name: value for name, value in os.environ.items() if name not in LOCALE_VARIABLES}
    environment |= {"PYTHONUTF8": "1", "COLUMNS": "80"} | (variables or {"ASCEND_VIEWER_LANG": "zh_CN"})
    command = [sys.executable, "-c", "from viewer.cli.main import main; main()", *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, encoding="utf-8")


def test_every_message_in_the_source_is_translated(catalog):
    known = tool.translations(catalog)
    source = list(tool.messages(tool.extract()))
    assert [tool.english(each) for each in source if not known.get(tool.key(each))] == [], RUN_THE_TOOL
    assert len(known) == len(source), f"some entries are obsolete: {RUN_THE_TOOL}"
    assert not catalog.obsolete


def test_the_compiled_catalogue_is_current(catalog):
    assert tool.MO_FILE.read_bytes() == tool.mo_bytes(catalog), RUN_THE_TOOL


def test_placeholders_are_kept(pairs):
    assert [pair for pair in pairs if fields(pair[0]) != fields(pair[1])] == []


def test_flags_names_mnemonics_and_line_breaks_are_kept(pairs):
    def kept(text):
        return set(VERBATIM.findall(text)), text.count("&"), text.count("\n")

    assert [pair for pair in pairs if kept(pair[0]) != kept(pair[1])] == []


def test_no_translation_is_left_in_english(pairs):
    assert [chinese for _english, chinese in pairs if english_in(chinese)] == []


def test_marked_text_is_whole_and_extracted(calls, catalog):
    """Babel cannot see a message that is built at run time, nor a call inside an f-string."""
    known = {
        text for each in tool.messages(catalog) for text in (each.id if each.pluralizable else [each.id])
    }
    faults = []
    for place, name, call in calls:
        if name in tool.MARKERS:
            text = call.args[1 if name == "pgettext" else 0]
            built = isinstance(text, ast.JoinedStr | ast.BinOp | ast.IfExp) or ".format(" in ast.unparse(text)
            if built or (isinstance(text, ast.Constant) and text.value not in known):
                faults.append(f"{place}: {ast.unparse(call)}")
    assert faults == []


def test_no_literal_text_reaches_the_screen_unmarked(calls):
    faults = []
    for place, name, call in calls:
        shown = [
            keyword.value for keyword in call.keywords if keyword.arg in ("help", "tooltip", "empty_text")
        ]
        for argument in shown + (call.args if SHOWN.fullmatch(name) else []):
            for part in argument.values if isinstance(argument, ast.JoinedStr) else [argument]:
                text = part.value if isinstance(part, ast.Constant) and isinstance(part.value, str) else ""
                if english_in(text) or re.fullmatch("[A-Z][a-z]+[.…]?", text):
                    faults.append(f"{place}: {text}")
    assert faults == []


def test_templates_hold_no_unmarked_text():
    for path in (ROOT / "resources" / "templates").glob("*.html"):
        tree = Environment().parse(path.read_text("utf-8"))
        markup = "".join(node.data for node in tree.find_all(nodes.TemplateData))
        text = re.sub(r"<[^>]*>|Ascend Trace Viewer|TFLOP/s", " ", markup)
        text += " ".join(re.findall(r'(?:title|placeholder|aria-label)="([^"]*)"', markup))
        assert re.findall("[A-Za-z]{3,}", text) == [], path.name


def test_a_batch_fills_in_a_listing(tmp_path):
    (tmp_path / "viewer").mkdir()
    source = '_("A\\nB"); ngettext("{n} gap", "{n} gaps", 1); pgettext("verb", "Copy"); N_("Copy")'
    (tmp_path / "viewer" / "words.py").write_text(source)
    catalog = tool.extract(tmp_path)
    listing = "\n".join(tool.listing(list(tool.messages(catalog))))
    for english, chinese in (
        ("A\\nB", "甲\\n乙"),
        ("{n} gaps", "{n} 个间隙"),
        ("Copy", "复制"),
        ("Copy", "拷贝"),
    ):
        listing = listing.replace(english, chinese, 1)
    (tmp_path / "batch.txt").write_text(listing, "utf-8")
    tool.translate(catalog, tool.read_batch(tmp_path / "batch.txt"))
    assert list(tool.translations(catalog).values()) == ["甲\n乙", "{n} 个间隙", "复制", "拷贝"]
    catalog["Copy"].flags.add("fuzzy")
    assert tool.chinese(catalog["Copy"]) == ""


@pytest.mark.parametrize(
    ("variables", "saved", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, None, "空闲"),
        ({"LANG": "de_DE.UTF-8"}, None, "Idle"),
        ({"LANG": "en_GB.UTF-8", "LANGUAGE": "zh_CN:en"}, None, "空闲"),
        ({"LANG": "en_GB.UTF-8"}, "zh_CN", "空闲"),
        ({"LANG": "zh_CN.UTF-8"}, "en", "Idle"),
        ({"LANG": "en_GB.UTF-8", "ASCEND_VIEWER_LANG": "zh_CN"}, "en", "空闲"),
        ({"LANG": "zh_CN.UTF-8", "ASCEND_VIEWER_LANG": "en"}, "zh_CN", "Idle"),
    ],
)
def test_the_variable_beats_the_settings_which_beat_the_system(variables, saved, expected):
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in LOCALE_VARIABLES:
                patch.setenv(name, variables.get(name, ""))
            i18n.set_language(saved)
            assert i18n._("Idle") == expected
    finally:
        i18n.set_language()


def test_the_command_line_follows_the_saved_language():
    write_settings(Settings(language="zh_CN"))
    assert "输出 JSON" in run("summary", "--help", LANG="en_GB.UTF-8").stdout


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_is_chinese_and_fits_the_terminal(command):
    result = run(*command, "--help")
    assert result.returncode == 0
    assert result.stdout.startswith("用法：ascend-viewer")
    assert "显示此帮助并退出。" in result.stdout
    assert english_in(result.stdout) == []
    assert not re.search(r"Options|Arguments|Commands|required|default", result.stdout)
    assert all(cell_len(line) <= 80 for line in result.stdout.splitlines() if CHINESE.search(line))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("summary", "缺少参数"),
        ("export a", "缺少选项"),
        ("summary a b", "多余的参数：b"),
        ("summary a --jsn", "没有选项 --jsn（你要找的可能是：--json"),
        ("summary a --run", "选项 '--run' 需要一个值。"),
        ("export a -o b --table x", "--table 的值无效：没有名为 x 的表。请从以下选择：operators"),
        ("export a -o b --rank x", "应为整数。"),
        ("capture --requests 0", "应为整数。最小为 1。"),
        ("capture --min-free-gb x", "应为数字。范围为 0 到 1000000000。"),
        ("capture --seconds 0", "'--seconds' 的值无效："),
        ("summary a --json=1", "选项 '--json' 不"),
        ("summary a -z", "没有选项 -z"),
        ("capture", "请给出服务器的 URL"),
    ],
)
def test_wrong_usage_is_explained_in_chinese(arguments, expected):
    result = run(*arguments.split())
    assert result.returncode == 2
    assert expected in result.stderr
    assert english_in(result.stderr) == []


def test_an_error_is_chinese(tmp_path):
    result = run("summary", tmp_path / "missing")
    assert result.returncode == 1
    assert result.stderr == f"错误：{tmp_path / 'missing'}：没有这个文件或文件夹。\n请检查路径。\n"


def test_the_summary_is_chinese_and_aligned():
    text = run("summary", demo_capture()).stdout
    assert "Decode 瓶颈在 Host 侧" in text
    assert english_in(text) == []
    assert "。 " not in text
    causes = next(block for block in text.split("\n\n") if block.startswith("各原因的空闲时间"))
    assert len(set(map(cell_len, causes.partition("  未记录")[0].splitlines()))) == 1


def test_the_report_is_chinese(tmp_path):
    assert run("report", demo_capture(), "-o", tmp_path / "report.html").returncode == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert '<html lang="zh-CN">' in page
    text = re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", "\n", page)
    assert "首 token 延迟" in text
    assert english_in(text) == []


def test_what_scripts_read_stays_english(tmp_path):
    rank = json.loads(run("summary", demo_capture(), "--json").stdout)["ranks"][0]
    assert rank["findings"][0]["id"] == "host_bound_eager"
    assert CHINESE.search(rank["findings"][0]["title"])
    assert not CHINESE.search(
        json.dumps([list(rank), rank["idle_causes_ns"], rank["phases"]], ensure_ascii=False)
    )
    result = run("export", demo_capture(), "--group-by", "module", "-o", tmp_path / "modules.csv")
    assert result.stdout.startswith("已将")
    table = (tmp_path / "modules.csv").read_text("utf-8")
    assert "(outside any module)" in table
    assert not CHINESE.search(table)
