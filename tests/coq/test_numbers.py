import json
from pathlib import Path

import numpy as np

from pacmargin import certify_margins, enclose, exporting

BOUND = {"er_S": "0.05", "mu": 20, "d": 10, "n": 10_000, "delta": "0.05"}
NUMBERS = [
    ("jw-thm-3.1", BOUND, 30),
    ("maurer", BOUND | {"d": "inf"}, 15),
    ("jw-thm-3.1", BOUND | {"er_S": 1}, 15),
    ("kl_inv(q, c) - q", {"q": "0.1", "c": "1e-60"}, 10),
    ("kl_inv_lower(0.3, 2) + kl(0, 0.5)", {}, 15),
    ("Phibar(x)", {"x": 13}, 15),
    ("Phibar(x) + erf(1/2)", {"x": "-sqrt(2)"}, 20),
    ("2**(1/3) + xi(7)", {}, 15),
    ("x/3", {"x": "1e-40"}, 5),
]


def test_enclosures_are_rechecked(complaint, exported):
    results = [enclose(source, values, digits=digits) for source, values, digits in NUMBERS]
    assert complaint(list(map(exported, results))) == ""


def test_coq_rejects_a_bound_with_its_last_digit_lowered(complaint, exported):
    sources = exported(enclose("jw-thm-3.1", BOUND, digits=30))
    upper, lowered = "689628031782147393661029978839", "689628031782147393661029978838"
    assert f"<= {upper} / 10 ^ 31." in sources["Claim"]
    assert "Error" in complaint([{name: t.replace(upper, lowered) for name, t in sources.items()}])


def test_certificates_are_rechecked(complaint, exported):
    margins = [0.3] * 900 + [0.1] * 50 + [-0.1] * 40 + [-np.inf] * 10
    certificates = [certify_margins(margins, d=10, method=m) for m in ("best", "mca-thm-1")]
    exports = list(map(exported, certificates))
    for certificate, sources in zip(certificates, exports, strict=True):
        assert f"at most {certificate.bound:.10g}" in sources["Claim"]
    assert complaint(exports) == ""
    spoilt = exports[0] | {"Margins": exports[0]["Margins"].replace("(10\n", "(11\n")}
    assert spoilt != exports[0]
    assert "Error" in complaint([spoilt])


def test_a_fine_grid_is_coarsened_upwards(complaint, exported, monkeypatch):
    monkeypatch.setattr(exporting, "MAX_CELLS", 8)
    certificate = certify_margins(np.linspace(-0.05, 0.6, 500), d=10, method="jw-thm-3.1")
    sources = exported(certificate)
    figure = float(sources["Claim"].split("at most ")[1].split(".\n")[0])
    assert sources["Margins"].count("* loss") <= 8
    assert certificate.bound < figure < 1
    assert complaint([sources]) == ""


def test_a_saved_certificate_gives_its_own_figure(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = Path(__file__).parents[1] / "classifiers/samples/certificate-v1-mcallester.json"
    assert cli("check", str(path), "--coq", str(tmp_path / "out")).code == 0
    assert json.loads(path.read_text())["bound"] in (tmp_path / "out/Claim.v").read_text()
