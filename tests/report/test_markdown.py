import html

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.report.simulated import FORMULA, HOSTILE, edit_record, hostile_capture, load, simulate
from viewer.analysis.findings import find
from viewer.analysis.totals import headline
from viewer.report.markdown import as_markdown, summary_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_summary_renders_with_hostile_names_as_text(tmp_path):
    (profile,) = load(hostile_capture(tmp_path))
    rendered = PARSER.render(summary_markdown([profile]))
    assert not any(tag in rendered for tag in ("<img", "</script", "<a ", "<h1", "@someone", "://"))
    for text in (HOSTILE, headline(profile), "Simulated data", *(each.title for each in find(profile))):
        assert text in html.unescape(rendered)


def test_a_formula_stays_in_its_table_cell():
    assert f"<td>{FORMULA}</td>" in PARSER.render(f"| a |\n| --- |\n| {as_markdown(FORMULA)} |")


@example("12. a")
@example("1.")
@given(st.text("ab1 \n\\`*_[]()<>&!#|~=+-.;", min_size=1))
def test_any_text_renders_as_itself(text):
    if line := " ".join(text.split()):
        rendered = PARSER.render(as_markdown(text))
        assert rendered == f"<p>{html.escape(line, quote=False)}</p>\n"


def test_a_summary_for_an_issue_has_the_load_the_environment_the_chip_and_the_versions(tmp_path):
    def edit(record):
        record["load"] = {
            "kind": "text",
            "requests": 24,
            "concurrency": 8,
            "prompt_tokens": 512,
            "max_tokens": 64,
        }
        record["server"] |= {
            "npu_smi": "| 0     910B3    | OK | 93.6 |",
            "environment": {"TASK_QUEUE_ENABLE": "2"},
            "versions": {"vllm": "0.11.0", "vllm_ascend": "0.11.0rc1", "cann": "8.3.RC1"},
        }

    summary = summary_markdown(load(edit_record(simulate(tmp_path, steps=3), edit)), anonymous=True)
    wanted = (
        "910B3",
        "Concurrency: 8",
        "Prompt tokens: 512",
        "TASK_QUEUE_ENABLE=2",
        "vllm-ascend 0.11.0rc1",
        "CANN 8.3.RC1",
    )
    assert [text for text in wanted if text not in summary] == []
