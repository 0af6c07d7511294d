"""What pasted text means. Each expected reading is written in plain text, for the plain parser."""

# ruff: noqa: E501

import subprocess
import sys

import pytest

from pacmargin.kernel.terms import INFINITY, call, variable
from pacmargin.runtime.errors import InputError
from pacmargin.syntax import parser
from pacmargin.syntax.definitions import DEFINITIONS, define
from pacmargin.syntax.grammar import read_as, read_expression
from pacmargin.syntax.printing import text
from pacmargin.theory.texts import asked


def rows(table):
    return [[x.strip() for x in line.split("  ¦")] for line in table.strip().splitlines()]


EXPRESSIONS = r"""
$\frac{a+b}{2}$                             ¦ (a + b)/2
\[ \dfrac1n + \tfrac12 x. \]                ¦ 1/n + x/2
{a \over b + 1}                             ¦ a/(b + 1)
\sqrt{2x} + \sqrt[3]{y} + \sqrt2\,z         ¦ sqrt(2*x) + y**(1/3) + sqrt(2)*z
\left(1+x\right)\Bigl[1-x\Bigr]\;\!y        ¦ (1 + x)*(1 - x)*y
\ln x + \log\log n \log m                   ¦ log(x) + log(log(n))*log(m)
\ln\frac{2}{\delta} + \ln x^2 + \ln(x)^2    ¦ log(2/delta) + log(x**2) + log(x)**2
\log^2 n + \log^{3}(n) + \log_b n           ¦ log(n)**2 + log(n)**3 + log(n)/log(b)
\log{\left(x \right)}^{2}                   ¦ log(x)**2
\log n / \log 3 + \ln x/x                   ¦ log(n)/log(3) + log(x)/x
\max\{a, b, 1\} \cdot \min\left\{a,b\right\}  ¦ max(a, b, 1)*min(a, b)
\mathrm{kl}(q\|p) + \operatorname{KL}(q \parallel p)  ¦ kl(q, p) + kl(q, p)
kl(q || p) + kl(|q|‖p)                      ¦ kl(q, p) + kl(abs(q), p)
\mathrm{kl}^{-1}(q, c) + \ln^{+} x + \bar\Phi(x)  ¦ kl_inv(q, c) + log_plus(x) + Phibar(x)
\hat p_1 + \hat{p_1}     + \bar{x} + x'_n + x_n^\prime  ¦ p_hat_1 + p_hat_1 + x_bar + x_n_prime + x_n_prime
x_{t+1} + x_{\max} + \varepsilon_0 + w^*    ¦ x_t_plus_1 + x_max + varepsilon_0 + w_star
a_ib_i + n2^{n} + x^2y                      ¦ a_i*b_i + n*2**n + x**2*y
\lfloor x \rfloor + \left\lceil y \right\rceil  ¦ floor(x) + ceiling(y)
\left|x\right|y + \lvert z\rvert            ¦ abs(x)*y + abs(z)
\sigma^2_n + x^{n+1}_{i j} + \mathrm { k l }(q, p)  ¦ sigma_n**2 + x_ij**(n + 1) + kl(q, p)
\binom{n}{k} + {n \choose 2} + 2n! + \log_2 n  ¦ binomial(n, k) + binomial(n, 2) + 2*factorial(n) + log2(n)
\sin^2 x + \cos 2x + \arctan x + arsinh(x)  ¦ sin(x)**2 + cos(2*x) + atan(x) + asinh(x)
Γ(x) + log₂(x) + log(x, 10) + sin^log(x)    ¦ Gamma(x) + log2(x) + log10(x) + sin**log(x)
pe^{t(1-p)} - et + \pi                      ¦ p*exp(t*(1 - p)) - E*t + pi
2x + 2(1-u) + (1+u)(1-u) + 4a log(2a)       ¦ 2*x + 2*(1 - u) + (1 + u)*(1 - u) + 4*a*log(2*a)
p(1-p)                                      ¦ p*(1 - p)
||x| - |y|| + |x||y| + 2|x|                 ¦ abs(abs(x) - abs(y)) + abs(x)*abs(y) + 2*abs(x)
x² + xⁿ⁻¹ + x⁻¹⁰ + x₁ + p̂                   ¦ x**2 + x**(n - 1) + x**(-10) + x_1 + p_hat
√x/2 + √(2πn) + ½·y                         ¦ sqrt(x)/2 + sqrt(2*pi*n) + y/2
exp(−2nε²) + ⌊x⌋                            ¦ exp(-2*n*ε**2) + floor(x)
e^x + e                                     ¦ exp(x) + E
e^2 + sin*Gamma + in                        ¦ e**2 + sin*Gamma + in
\nicefrac12 x + \sqrt[3]2y + x^2_1          ¦ 1/2*x + 2**(1/3)*y + x_1**2
x^12 + x_12 + log_10(x) + x**1_000          ¦ x**12 + x_12 + log10(x) + x**1000
x^{12} + x**12 + x_{12} + x^-12 + x^2.      ¦ x**12 + x**12 + x_12 + x**(-12) + x**2
log(x, 3) + ln x + ceil(x)                  ¦ log(x)/log(3) + log(x) + ceiling(x)
"""


@pytest.mark.parametrize(("typed", "plain"), rows(EXPRESSIONS))
def test_an_expression_is_read_as_a_mathematician_reads_it(typed, plain):
    assert text(read_expression(typed)) == text(parser.expression(plain))


QUESTIONS = r"""
π > 3                                ¦                       ¦ pi > 3  ¦
e^x ≥ 1 + x                          ¦                       ¦ exp(x) >= 1 + x  ¦
e^x >= x^e                           ¦ x > e                 ¦ exp(x) >= x**E  ¦ x > E
e^x > 0                              ¦ 0 < e < 1             ¦ e^x > 0  ¦ 0 < e < 1
\pi \leqslant 1                      ¦ \pi \in (0,1]         ¦ π <= 1  ¦ 0 < π <= 1
x < 4                                ¦ 0 < x < π             ¦ x < 4  ¦ 0 < x < pi
x < 1                                ¦ x in [0, 1)           ¦ x < 1  ¦ 0 <= x < 1
x > 0                                ¦ x in (0, inf); y < ∞  ¦ x > 0  ¦ x > 0
x < oo                               ¦ x \in \mathbb{R}      ¦ x < x + 1  ¦
x \ge \infty                         ¦                       ¦ x > x + 1  ¦
k \le n                              ¦ k, n \in \mathbb{N}   ¦ k <= n  ¦ integer(k) and k >= 0 and integer(n) and n >= 0
k > x                                ¦ k ∈ ℕ⁺; x in R_{>0}   ¦ k > x  ¦ integer(k) and k > 0; x > 0
k > 0                                ¦ k \in \{1,2,\dots,n\}  ¦ k > 0  ¦ integer(k) and 1 <= k <= n
a > c                                ¦ a, b > 0, c < 1       ¦ a > c  ¦ a > 0 and b > 0 and c < 1
a &\le b                             ¦ a > 2 & b > 2; $a > 3$ $b > 3$  ¦ a <= b  ¦ a > 2 and b > 2; a > 3 and b > 3
x > 1                                ¦ \forall x > 2         ¦ x > 1  ¦ x > 2
a > b                                ¦ 0 < a, b              ¦ a > b  ¦ 0 < a and 0 < b
x > 1 and y > 1 => x*y > 1           ¦                       ¦ x*y > 1  ¦ x > 1 and y > 1
\ln x < x \quad\text{for all } x>0   ¦                       ¦ log(x) < x  ¦ x > 0
\forall x > 0: x^3 > 0               ¦                       ¦ x**3 > 0  ¦ x > 0
\lambda (1+t) > 0                    ¦ λ > 0                 ¦ λ*(1 + t) > 0  ¦ λ > 0
\frac{KL}{n} \ge 0                   ¦ KL >= 0               ¦ KL/n >= 0  ¦ KL >= 0
\sum_{i=1}^{n-1} i/n + 1 > 0         ¦                       ¦ sum(i/n, i, 1, n - 1) + 1 > 0  ¦ integer(n)
\sum_{1\le i\le n}\sum_{j=1}^i ij>0  ¦ integer(n)            ¦ sum(sum(i*j, j, 1, i), i, 1, n) > 0  ¦ integer(n)
sum(1/t, t=m..T) > sum(k, (k, 1, 3))  ¦                      ¦ sum(1/t, t, m, T) > sum(k, k, 1, 3)  ¦ integer(m); integer(T)
\ln n \lesssim n                     ¦                       ¦ log(n) <= O(n)  ¦
\ln n = \mathcal{O}(\sqrt n)         ¦                       ¦ log(n) == O(sqrt(n))  ¦
"""


@pytest.mark.parametrize(("claim", "where", "plain", "given"), rows(QUESTIONS))
def test_a_question_is_shown_in_plain_text(claim, where, plain, given):
    found = asked(claim, where.split("; ") if where else [])
    assert (found.claim, "; ".join(found.where)) == (plain, given)


# The text, the rest of it from the caret on, and the two readings.
AMBIGUOUS = r"""
1/2x < 1              ¦ x < 1        ¦ (1/2)*x  ¦ 1/(2*x)
a/b(1+b) < 1          ¦ (1+b) < 1    ¦ (a/b)*(1 + b)  ¦ a/(b*(1 + b))
H(p) < 1              ¦ H(p) < 1     ¦ H*(p)  ¦ function H at p
2^H(p) < 1            ¦ (p) < 1      ¦ 2**H*p  ¦ 2**(H*p)
H^{-1}(p) < 1         ¦ H^{-1}(p) < 1  ¦ H*(p)  ¦ function H at p
sin x ^ 2 < 1         ¦ ^ 2 < 1      ¦ sin(x**2)  ¦ sin(x)**2
2qc < q + c           ¦ qc < q + c   ¦ 2*qc  ¦ 2*q*c
\ln 2x < 1            ¦ x < 1        ¦ ln(2)*x  ¦ ln(2*x)
\log 1/\delta > 0     ¦ /\delta > 0  ¦ log(1)/delta  ¦ log(1/delta)
√2x > 0               ¦ x > 0        ¦ sqrt(2)*x  ¦ sqrt(2*x)
x^2y > 0              ¦ y > 0        ¦ x**2*y  ¦ x**(2*y)
x^2_1 > 0             ¦ 2_1 > 0      ¦ one number  ¦ with a subscript
2\frac{1}{3} > 1      ¦ \frac{1}{3} > 1  ¦ 2*1/3  ¦ 2 + 1/3
2e-1 \ge 4            ¦ 2e-1 \ge 4   ¦ 2*10^(-1)  ¦ 2*e - 1
|a|b|c| > 0           ¦ |b|c| > 0    ¦ abs(…)*…*abs(…)  ¦ abs(…*abs(…)*…)
\ln^{-1} x > 0        ¦ ^{-1} x > 0  ¦ 1/log  ¦ inverse
0 < p, q < 1          ¦ , q < 1      ¦ 0 < p and q < 1  ¦ 0 < p < 1 and 0 < q < 1
x^3 > 0, x > 0        ¦ , x > 0      ¦ … and …  ¦ … for …
x \le 1 \quad x > 0   ¦ \quad x > 0  ¦ … and …  ¦ … for …
\sum_{k=1}^n 1 + k>0  ¦ k>0          ¦ index  ¦ outside
"""


@pytest.mark.parametrize(("typed", "rest", "first", "second"), rows(AMBIGUOUS))
def test_text_with_two_readings_is_refused_with_both_and_a_caret(typed, rest, first, second):
    with pytest.raises(InputError) as caught:
        asked(typed, [])
    cause, shown, caret = str(caught.value).splitlines()
    assert first in cause
    assert second in cause
    assert (shown.strip(), caret.strip(), shown[caret.index("^") :]) == (typed, "^", rest)
    assert caught.value._render_traceback_() == [f"InputError: {caught.value}"]


UNBRACED = r"""
\int_0^12 x\,dx  \int_12^x t\,dt  $x^12$  $x^ 12$  $x_12$  \hat{x}_12  $x^2_12$  \log_12 x
$log_12(x)$  \log^12 x  \sum_{k=1}^12 k  \sqrt12  \sqrt[3]12  \sqrt12^x  \frac312  \frac{x}12
\frac\pi12  \frac{\frac{1}{x}}12  \binom n12  \nicefrac312  \frac12^x + y^12  $x^1.2$
"""


@pytest.mark.parametrize("typed", UNBRACED.replace("\n", "  ").strip().split("  "))
def test_latex_takes_one_digit_for_a_script_or_an_argument_without_braces(typed):
    with pytest.raises(InputError, match=r"1\.?2 as one number or 1 followed by \.?2"):
        asked(f"{typed} > 0", ["x_12 > 0"])


REFUSED = r"""
x > 0 nor y > 0               ¦ the word 'nor'
x \ge 0 \text{ nor } y > 0    ¦ the word 'nor'
x > 0 y > 0                  ¦ operator is missing
x < n \text{ for integers } n  ¦ the words
x @ y > 0                    ¦ character
sgn x < 2                    ¦ the word 'sgn'
f(x, y) > 0                  ¦ unknown function 'f'
\zeta(x, 2) > \oint          ¦ \oint is not known
\frac{d}{dx} x > 0           ¦ derivatives
\sum_{i=1}^n x_i > 0         ¦ sequences
\sum_{i=-\infty}^1 2^{-i} < 2  ¦ ∞ can only
\sum_i i > 0                 ¦ write a sum as
(x] > 0                      ¦ closed by
10\,000 > x                  ¦ operator is missing
x = O(1) => x > 0            ¦ only stand in a claim
1/∞ = 0                      ¦ ∞ can only be
\|x\| > 0                    ¦ out of place
x => 0                       ¦ expected a relation
x \in \{1, 3, \dots, 9\}     ¦ expected a set
n \in \mathbb{Z}             ¦ only be a hypothesis
x \in \mathbb{R} \in y       ¦ is no number
"""


@pytest.mark.parametrize(("typed", "message"), rows(REFUSED))
def test_text_with_no_reading_is_refused_in_one_line(typed, message):
    with pytest.raises(InputError) as caught:
        asked(typed, [])
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("claim", "where", "remark"),
    [
        ("e > 2", [], "e is a variable"),
        ("xy <= x^2 + y^2", [], "write x*y"),
        ("π < 1", ["π > 0"], "π is a variable"),
    ],
)
def test_a_reading_that_may_surprise_is_pointed_out(claim, where, remark):
    (found,) = asked(claim, where).remarks
    assert remark in found


def test_a_name_with_a_value_is_a_variable():
    e, x = variable("e"), variable("x")
    assert read_expression("e^x", {"e", "x"}) is e**x
    assert read_expression("e^x", {"x"}) is call("exp", x)
    assert read_expression("inf") is INFINITY
    assert read_expression("inf", {"inf"}) is variable("inf")
    assert read_as(r"μ² + \delta(KL + er_S)", {"mu", "delta", "KL", "er_S"}) == (
        "mu**2 + delta*(KL + er_S)"
    )
    assert read_as("x^2/2") is None


def test_a_new_definition_is_readable_in_each_notation():
    x = variable("x")
    softplus = define("softplus", x, call("log", 1 + call("exp", x)))
    try:
        for typed in ("softplus(x)", r"\operatorname{softplus}\left(x\right)", r"\softplus x"):
            assert read_expression(typed) is softplus(x)
    finally:
        del DEFINITIONS["softplus"]


def test_an_id_is_evaluated_without_loading_the_grammar():
    program = (
        "import sys, pacmargin as pm;"
        "pm.enclose('jw-thm-3.1', dict(er_S='0.05', mu=20, d=10, n=10000, delta='1/20'));"
        "assert 'lark' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
