import re
import textwrap

import pytest
from conftest import REPOSITORY, no_gpu

import lockstep


@pytest.mark.filterwarnings("ignore:.*100 tries")
def test_each_example_prints_what_the_manual_says(folders, capsys):
    page = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```python") > 0
    names = {}
    for code, output in examples:
        exec(code, names)
        assert capsys.readouterr().out == output


def test_the_page_on_comparing(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="NOT RUN: PyTorch is not installed")
    if not torch.cuda.is_available():
        no_gpu("PyTorch has no GPU")
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?) *```", (REPOSITORY / "docs/diff.md").read_text("utf-8"), re.DOTALL):
        exec(textwrap.dedent(code), names)
    report = lockstep.diff("cuda.safetensors", "cpu.safetensors", rel=1e-5, abs=1e-5)
    verdicts = [(array["name"], array["verdict"]) for array in report.details["arrays"]]
    assert verdicts[:2] == [("0.MaxPool2d", "equal"), ("1.LayerNorm", "within tolerance")]
