import re

import pytest
from conftest import REPOSITORY


@pytest.mark.filterwarnings("ignore:.*100 tries")
def test_each_example_prints_what_the_manual_says(folders, capsys):
    page = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```python") > 0
    names = {}
    for code, output in examples:
        exec(code, names)
        assert capsys.readouterr().out == output
