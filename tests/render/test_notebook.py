from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_example_notebook_runs_and_shows_mathematics():
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT}}).execute()
    shown = [cell.outputs[0].data for cell in notebook.cells if cell.cell_type == "code"]
    problem, solution, theorem, verdict, chinese = (each["text/html"] for each in shown[:5])
    assert all("<math" in each for each in (problem, solution, theorem, verdict, chinese))
    assert "Testing a part" in problem
    assert "<svg xmlns" in solution
    assert "losses" in verdict
    assert "条件风险" in chinese
    assert shown[5]["text/plain"] == "array([0, 0, 1])"
