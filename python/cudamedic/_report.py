"""An answer as Python values, and as text and HTML for a prompt or a notebook."""

from html import escape
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

COLOURS = {"error": "#d73a49", "warning": "#b08800", "note": "#808080"}
WRAPPED = "white-space:pre-wrap;overflow-wrap:anywhere;text-align:left;margin:0.3em 0"


class Finding(NamedTuple):
    """One cause. `confidence` is None unless it comes from a log."""

    id: str
    severity: str
    message: str
    evidence: List[str]
    fix: str
    confidence: Optional[str]


def visible(text: str) -> str:
    """Text from a log or a path must not act on a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def marked_up(text: str) -> str:
    return escape(visible(text))


def title_of(finding: Finding) -> str:
    remark = f" ({finding.confidence})" if finding.confidence else ""
    return f"{finding.severity}[{finding.id}]: {finding.message}{remark}"


def finding_text(finding: Finding) -> str:
    because = "".join(f"\n  because  {line}" for line in finding.evidence)
    fix = finding.fix.replace("\n", "\n" + " " * 11)
    return f"{title_of(finding)}{because}\n  fix      {fix}"


def finding_html(finding: Finding) -> str:
    summary, _, commands = finding.fix.partition("\n")
    evidence = "".join(f"<li>{marked_up(line)}</li>" for line in finding.evidence)
    return (
        f'<div style="border-left:4px solid {COLOURS[finding.severity]};padding-left:0.8em;'
        f'margin:0.8em 0"><b>{marked_up(title_of(finding))}</b><ul>{evidence}</ul>'
        f'Fix: {marked_up(summary)}<pre style="{WRAPPED}">{marked_up(commands)}</pre></div>'
    )


def machine_rows(machine: Dict[str, Any]) -> List[Tuple[str, str]]:
    driver = machine["driver"] or {}
    gpus = [f"{gpu['name']} ({gpu['compute_capability'] or '?'})" for gpu in machine["gpus"]]
    toolkits = [f"{item['version']} {item['path']}" for item in machine["toolkits"]]
    frameworks = [
        f"{item['name']} {item['version']}" + (f" (CUDA {item['cuda']})" if item["cuda"] else "")
        for item in machine["packages"]
        if item["framework"] and not item["hidden"]
    ]
    return [
        ("GPU", ", ".join(gpus) or "none"),
        ("Driver", driver.get("kernel_version") or driver.get("library_version") or "none"),
        ("Toolkits", ", ".join(toolkits) or "none"),
        ("Python", (machine["python"] or {}).get("path", "none")),
        ("Packages", ", ".join(frameworks) or "none for CUDA"),
    ]


def log_rows(failure: Dict[str, Any]) -> List[Tuple[str, str]]:
    rows = [
        ("Step", ", as part of ".join(failure["steps"])),
        ("Error", failure["first_error"]["line"]),
        ("Next", "\n".join([failure["next"], *failure["commands"]]).strip()),
    ]
    return [(label, text) for label, text in rows if text]


class Report:
    """What `doctor` or `explain` found. `data` is the command's whole JSON."""

    def __init__(self, data: Dict[str, Any]) -> None:
        self.data = data
        self.verdict: str = data["verdict"]
        self.findings = [
            Finding._make(item.get(field) for field in Finding._fields) for item in data["findings"]
        ]

    @property
    def ok(self) -> bool:
        """False for an error, a log's unexplained error, or a program that cannot use the GPU."""
        has_error = any(finding.severity == "error" for finding in self.findings)
        is_barred = (self.data.get("program") or {}).get("can_use_gpu") is False
        return not (has_error or is_barred or self.data.get("unrecognised"))

    def _rows(self) -> List[Tuple[str, str]]:
        rows = machine_rows(self.data["machine"]) if "machine" in self.data else []
        if self.data.get("failure"):
            rows += log_rows(self.data["failure"])
        unchecked = self.data.get("unchecked", [])
        return rows + [("Unchecked", f"{item['what']}: {item['reason']}") for item in unchecked]

    def __repr__(self) -> str:
        rows = "\n".join(f"{label:10}{text}" for label, text in self._rows())
        blocks = [self.verdict, rows, *map(finding_text, self.findings)]
        return visible("\n\n".join(filter(None, blocks)))

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th style="text-align:left">{label}</th>'
            f'<td style="{WRAPPED}">{marked_up(text)}</td></tr>'
            for label, text in self._rows()
        )
        # The classes keep MathJax from reading a shell's $ as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{marked_up(self.verdict)}</b></p>'
            f"<table>{rows}</table>{''.join(map(finding_html, self.findings))}</div>"
        )
