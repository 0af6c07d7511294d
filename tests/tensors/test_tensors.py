"""PyTorch's tensors as arguments, and gradients through `lambdify`. `make tensors` runs these."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import pacmargin as pm
from pacmargin.numerics.proven.conditions import is_lattice
from pacmargin.runtime.errors import InputError
from pacmargin.theory.catalogue import everything
from pacmargin.theory.door import reading_of
from pacmargin.theory.reading.parts import has

BOUNDS = [
    id
    for id, statement in everything().items()
    if not statement.repair and reading_of(statement).risk is not None
    if not has(reading_of(statement).formula, "clopper_pearson", "sum")
]
WHOLE = {"n": 10_000, "d": 200, "m": 1000, "K": 3}
REAL = {"KL": 7.3, "mu": 4.1, "delta": 0.31, "gamma": 0.5, "level": 0.5, "s": 0.8, "theta": 0.3}
ON_A_GRID = {"alpha": 1.7, "lambda": 310.0, "lambda_max": 900.0}
AT = {"er_S": 0.125, "KL": 30.0, "n": 10_000, "delta": 0.0625}
X = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
Y = np.where(X[:, 0] > 0, 1.0, -1.0)
GAUSSIANS = {"a": [[1.0, 2], [3, 4]], "b": 0.5, "c": [[1.0, 2], [0.5, 4]], "s": 2.0}


def trained(x, dtype=torch.float64):
    return torch.tensor(x, dtype=dtype, requires_grad=True)


@pytest.mark.filterwarnings("ignore:.* (assumes|is not proved)")
@pytest.mark.parametrize("id", BOUNDS)
def test_gradcheck_passes_for_every_bound_that_has_a_gradient(id):
    bound, reading = pm.lambdify(id, capped=False), reading_of(pm.statement(id))
    real = REAL | (ON_A_GRID if id.endswith("-grid") else {})
    inputs = [
        WHOLE.get(x, 500) if x in reading.integers else trained(real.get(x, 0.11 + place / 100))
        for place, x in enumerate(bound.variables)
    ]
    if "gamma" in bound.variables and any(map(is_lattice, reading.conditions)):
        inputs[bound.variables.index("gamma")] = REAL["gamma"]  # it cannot take a small step
    assert torch.autograd.gradcheck(bound, inputs, atol=1e-8, rtol=1e-5)


def test_gradcheck_passes_through_broadcasting_and_the_kl_of_a_network():
    kl, bound = pm.lambdify("kl-diagonal-gaussian"), pm.lambdify("maurer")

    def objective(er_S, delta, *laws):
        return bound(er_S=er_S, KL=kl(*laws), n=torch.tensor(1000), delta=delta)

    inputs = [[[0.1], [0.2]], [0.01, 0.02, 0.3], *(GAUSSIANS | {"s": [[2.0]]}).values()]
    assert torch.autograd.gradcheck(objective, list(map(trained, inputs)))


def test_training_can_start_at_the_prior():
    laws = [trained([0.1, 0.7], torch.float32) for _ in "abcs"]
    divergence = pm.lambdify("kl-diagonal-gaussian")(*laws)
    pm.lambdify("maurer")(**AT | {"KL": divergence}).backward()
    assert divergence == 0
    assert [x.grad.tolist() for x in laws] == [[0, 0]] * 4
    assert pm.evaluate("kl-diagonal-gaussian", dict(zip("abcs", laws, strict=True))) == 0


def test_a_single_number_among_arrays_is_read_as_they_are():
    c = torch.full((1000,), 0.03)
    for s in (c[0], c[:1]):
        assert pm.evaluate("kl-diagonal-gaussian", {"a": 0, "b": 0, "c": c, "s": s}) == 0


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("shape", [(), (1,), (2, 3)])
def test_the_result_has_the_type_and_shape_of_the_input(dtype, shape):
    er_S = torch.full(shape, 0.125, dtype=dtype, requires_grad=True)
    bound = pm.lambdify("maurer")
    found = bound(**AT | {"er_S": er_S})
    found.sum().backward()
    torch.testing.assert_close(found, torch.full_like(er_S, bound(**AT)))
    torch.testing.assert_close(er_S.grad, torch.full_like(er_S, bound.gradient(**AT)["er_S"]))


def test_an_infinite_slope_at_an_unused_entry_gives_no_nan():
    er_S = trained([0, 0.1])
    pm.lambdify("maurer")(**AT | {"er_S": er_S})[1].backward()
    assert er_S.grad[0] == 0 < er_S.grad[1]


def test_a_bound_without_a_gradient_is_refused_only_if_one_is_needed():
    at = {"er_S": trained(0.0), "n": 10, "delta": 0.05}
    with torch.no_grad():
        assert pm.lambdify("holdout")(**at).item() == pytest.approx(1 - 0.05**0.1)
    with pytest.raises(InputError, match="no gradient"):
        pm.lambdify("holdout")(**at)


def test_a_second_derivative_is_refused_and_not_taken_for_zero():
    x = trained(2.0)
    with pytest.raises(InputError, match="first derivatives only"):
        torch.autograd.grad(pm.lambdify("x^3")(x), x, create_graph=True)


@pytest.mark.parametrize(
    ("er_S", "message"),
    [
        (trained(1.5), r"er_S is 1\.5"),
        (trained([0.1, np.nan]), "er_S holds nan"),
        (torch.tensor(1j), "expected real numbers"),
    ],
)
def test_conditions_are_checked(er_S, message):
    with pytest.raises(InputError, match=message):
        pm.lambdify("maurer")(**AT | {"er_S": er_S})


def each(values, given):
    return {name: given(x) for name, x in values.items()}


CALLS = {
    "enclose": lambda t: pm.enclose("maurer", each(AT, t), digits=t(20)),
    "evaluate": lambda t: pm.evaluate("maurer", AT | {"KL": t([[30.0]])}),
    "arrays": lambda t: pm.enclose("kl-diagonal-gaussian", each(GAUSSIANS, t)),
    "compare": lambda t: pm.compare(each(AT, t)).rows,
    "kl_inv": lambda t: pm.kl_inv(t([[0.125, 0.5]]), [t(0.25), t(1.0)]).tolist(),
    "gradient": lambda t: pm.lambdify("maurer").gradient(**each(AT, t)),
    "optimise": lambda t: pm.optimise(
        "jw-thm-2.2", t([[0.125], [0.5]]), {"delta": t(0.0625)}, weights=t([10, 90])
    ),
    "sample_size": lambda t: pm.sample_size("1/sqrt(n)", target=t(0.125)),
    "crossover": lambda t: pm.crossover("k", "c", "k", {"c": t(2.0)}, between=t([1.0, 5])).points,
    "certify_margins": lambda t: pm.certify_margins(t([0.5] * 90), t(3), delta=t(0.0625)).bound,
    "certify": lambda t: pm.certify(LinearSVC().fit(X, Y), t(X), t(Y)).bound,
    "weights": lambda t: pm.certify(t([[1.0, 0, 0]]), t(X), t(Y), intercept=t(0.125)).bound,
    "CertifiedSVC": lambda t: (
        pm.CertifiedSVC(random_state=0).fit(t(X), t(Y)).predict(t(X)).tolist()
    ),
    "CertifiedClassifier": lambda t: (
        pm.CertifiedClassifier(LogisticRegression(), random_state=0)
        .fit(t(X), t(Y))
        .predict(t(X))
        .tolist()
    ),
    "coverage": lambda t: repr(pm.coverage("jw-thm-2.2", n=t(50), trials=t(20), delta=t(0.25))),
    "sample_posterior": lambda t: pm.sample_posterior(t([1.0, 0]), t(2.0), t(3)).tolist(),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_tensor_gives_what_its_numbers_do(name):
    def as_tensor(x):
        tensor = torch.tensor(x)
        return tensor.requires_grad_(tensor.is_floating_point())

    assert CALLS[name](as_tensor) == CALLS[name](lambda x: np.array(x) if np.ndim(x) else x)


def test_several_numbers_are_not_taken_for_one():
    with pytest.raises(InputError, match="KL is tensor"):
        pm.enclose("maurer", AT | {"KL": trained([1.0, 2])})


def test_pytorch_is_not_imported_for_those_who_do_not_use_it():
    code = "import sys, pacmargin as pm; pm.lambdify('x')([1]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_slope_beyond_half_precision_is_scaled_first():
    x = torch.tensor([2.0**-20], dtype=torch.half, requires_grad=True)
    (pm.lambdify("log(x)")(x=x) / 1024).sum().backward()
    assert x.grad.item() == 1024
