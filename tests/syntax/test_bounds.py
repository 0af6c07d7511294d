"""Bounds in the notation of papers. Each expected reading is written out in plain text."""

import re

import pytest

from pacmargin.runtime.errors import InputError
from pacmargin.syntax.bounds import read_bound
from pacmargin.syntax.printing import text
from pacmargin.theory.bound_texts import bound_statement

REST = r" + \sqrt{\frac{%s + \ln(1/\delta)}{%s}}"
PLAIN = "er_D <= er_S + sqrt((KL + log(1/delta))/n)"


def read(claim, where=(), **let):
    return " and ".join(map(text, read_bound(claim, where, let).conclusions))


@pytest.mark.parametrize(
    ("true", "empirical", "divergence"),
    [
        ("L(Q)", r"\hat L(Q)", r"KL(Q||P)"),
        ("L_D(Q)", "L_S(Q)", r"D(Q \| P)"),
        (r"L_{\mathcal{D}}(Q)", r"L_{\mathcal{S}}(Q)", r"D_{\mathrm{KL}}(Q \,\|\, P)"),
        (r"R(\rho)", r"\hat R_S(\rho)", r"\mathcal{K}(\rho,\pi)"),
        (r"R(\hat\rho)", r"r(\hat\rho)", r"\operatorname{KL}\left(\hat\rho\middle\|\pi\right)"),
        ("e_Q", r"\hat e_Q", r"\text{KL}(Q \parallel P)"),
        ("e(Q)", r"\hat{e}(Q, S)", r"\mathrm{KL}[Q \Vert Q_0]"),
        ("R(G_Q)", "R_S(G_Q)", r"\mathrm{KL}(Q\|P)"),
        (r"R_D(G_\rho)", r"\widehat{R}_n(G_{\rho})", r"\mathrm{KL}(\rho\|\pi)"),
        (r"\mathcal{L}(Q)", r"\widehat{\mathcal{L}}_m(Q)", r"D_{KL}"),
        (r"\mathbb{E}_{h\sim Q}[L(h)]", r"\mathbb{E}_{h\sim Q}[\hat L(h)]", r"KL(Q, P)"),
        (r"\mathbb{E}_{h\sim Q} L(h)", r"\mathbb{E}_{h \sim Q}\hat L(h, S)", "KL"),
        (
            r"\underset{f\sim\hat\rho}{\mathbf{E}}\mathcal{L}_{\mathcal{D}}^{\ell}(f)",
            r"\mathop{\mathbf{E}}\limits_{f\sim\hat\rho}\widehat{\mathcal{L}}_{S}^{\ell}(f)",
            r"\mathrm{KL}(\hat\rho\|\pi)",
        ),
        (r"\mathbb E_Q[R]", r"\mathbb E_Q[R_n]", r"\mathrm{KL}(Q\|P)"),
        (r"\rho(R)", r"\rho[r]", r"\mathcal{K}(\rho,\pi)"),
        (r"\mathrm{er}_D(Q)", r"\mathrm{er}_S(Q)", r"\mathrm{KL}(Q\|P)"),
        (r"\mathrm{err}(Q)", r"\widehat{\mathrm{err}}(Q)", r"\mathrm{KL}(Q\mid\mid P)"),
        (r"\ell(Q, D)", r"\ell(Q, S)", r"\mathrm{KL}(Q\|P)"),
        ("Q_D", r"\hat{Q}_S", r"\mathrm{KL}(Q\|P)"),
        (r"L^\ell_D(Q)", r"L^{\ell}_{S}(Q)", r"\mathrm{KL}(Q\|P)"),
        (r"L(\mathcal Q)", r"\hat L(\mathcal{Q})", r"\mathrm{KL}(\mathcal Q\|\mathcal P)"),
        ("L(P)", r"\hat L(P)", r"\mathrm{KL}(P\|P_0)"),
        ("L(Q)", r"\hat L(Q)", r"\mathrm{KL}(Q\|Q^0)"),
        ("R(ρ)", "R̂(ρ)", "KL(ρ‖π)"),
        (r"\int R \, d\rho", r"\int r_n \, d\rho", r"\mathcal{K}(\rho,\pi)"),
        (r"\int_\Theta R(\theta) \rho(d\theta)", r"\int_\Theta r(\theta) \rho(d\theta)", "KL"),
        (r"\int L(h)\,\mathrm{d}Q(h)", r"\int \hat L(h)\,dQ(h)", r"KL(Q\|P)"),
        (r"\mathbb{E}_{\mathbf w\sim Q}[L(f_{\mathbf w})]", r"\mathbb{E}_Q[\hat L(f_w)]", "KL"),
        ("L(Q)", r"\mathbb{E}_{h\sim Q}[\hat L(h)]", r"D(Q\|P)"),
        (r"L_D^{0/1}(Q)", r"L^{01}_S(Q)", "KL(Q;P)"),
        (r"L_Q^{01}", r"\hat L_Q^{01}", "KL"),
        (r"{\cal L}(Q)", r"\hat{\cal L}(Q)", "KL"),
        ("L(Q)", r"{\hat L}(Q)", "KL"),
        ("l(Q)", r"\hat l(Q, S)", r"D(Q\|P)"),
        (r"L_{\text{out}}(Q)", r"L_{\text{in}}(Q)", r"D(Q\|P)"),
        (r"R_{\hat\rho}", r"\hat R_{\hat\rho}", r"D(\hat\rho\|\pi)"),
    ],
)
@pytest.mark.parametrize("size", ["n", "m", "N"])
def test_notations_of_one_bound(true, empirical, divergence, size):
    empirical = re.sub("_[nm]", f"_{size}", empirical)
    assert read(rf"{true} \le {empirical}" + REST % (divergence, size)) == PLAIN


@pytest.mark.parametrize(
    ("claim", "plain"),
    [
        ("L(Q) <= Lhat(Q) + sqrt((KL(Q||P) + ln(1/delta))/m)", PLAIN),
        ("R(Q) ≤ R_hat(Q) + √((D(Q‖P) + ln(1/δ))/n)", PLAIN),
        (r"KL(\hat L(Q) \| L(Q)) \le KL(Q\|P)/n", "kl(er_S, er_D) <= KL/n"),
        (r"D(L_S(Q) \| L_D(Q)) \le D(Q\|P)/n", "kl(er_S, er_D) <= KL/n"),
        (r"\mathrm{kl}_+(\hat e_Q \| e_Q) \le KL/n", "kl_plus(er_S, er_D) <= KL/n"),
        (r"L(Q) \le \mathrm{KL}^{-1}(\hat L(Q), KL(Q\|P)/n)", "er_D <= kl_inv(er_S, KL/n)"),
        (r"L(Q) \le \mathrm{kl}^{-1}(\hat L(Q) \| KL(Q\|P)/n)", "er_D <= kl_inv(er_S, KL/n)"),
        (r"L(Q) \le \mathrm{kl}^{-1,+}(\hat L(Q), KL/n)", "er_D <= kl_inv(er_S, KL/n)"),
        (r"L(Q) \ge \mathrm{kl}^{-1,-}(\hat L(Q), KL/n)", "er_D >= kl_inv_lower(er_S, KL/n)"),
        (r"L(Q) \le \mathrm{kl}^{-1}(\hat L(Q) \mid KL/n)", "er_D <= kl_inv(er_S, KL/n)"),
        (r"P(L(Q) \le KL(Q \vert\vert P)/n) \ge 1 - \delta", "er_D <= KL/n"),
        (r"D_{ber}(L_S(Q) || L(Q)) \le KL/n", "kl(er_S, er_D) <= KL/n"),
        (r"L(Q) \le KL + \ln\frac{\ln n}{\delta}", "er_D <= KL + log(log(n)/delta)"),
        (r"\forall Q \ll P: L(Q) \le KL/n", "er_D <= KL/n"),
        (r"L(Q) \ge \mathrm{kl}_-^{-1}(\hat L(Q), KL/n)", "er_D >= kl_inv_lower(er_S, KL/n)"),
        (r"\forall \rho \in \mathcal{M}_+^1(\Theta): R(\rho) \le KL/n", "er_D <= KL/n"),
        (
            r"\Pr_{S\sim D^m}\left(\forall Q \text{ on } \mathcal{H}: R(G_Q) \le \frac{KL}{m}"
            r"\right) \geq 1-\delta.",
            "er_D <= KL/n",
        ),
        (r"\left|L(Q) - \hat L(Q)\right| \le KL/n", "abs(er_D - er_S) <= KL/n"),
        (r"\mathbb{E}_{h\sim Q}[L(h) - \hat L(h)] \le KL/n", "er_D - er_S <= KL/n"),
        (r"L(Q) \le 2\hat L(Q) + KL(Q\|P)(1 + 1/n)", "er_D <= 2*er_S + KL*(1 + 1/n)"),
        ("er_D <= er_S(1 + 1/n) + KL (1 + 1/n)", "er_D <= er_S*(1 + 1/n) + KL*(1 + 1/n)"),
        ("(1-delta) er_D <= (2n) (-1) KL", "(1 - delta)*er_D <= -2*n*KL"),
        ("er_D <= 1 - e^(-KL/n)", "er_D <= 1 - exp(-KL/n)"),
        (r"\forall Q: L(Q) \le \hat L(Q) + KL/n", "er_D <= er_S + KL/n"),
        (r"er_D(Q(\mu,\hat w)) \le er_S(Q(\mu,\hat w)) + \mu^2/n", "er_D <= er_S + mu**2/n"),
    ],
)
def test_other_forms(claim, plain):
    assert read(claim) == plain


def test_let_names_any_other_notation():
    claim = r"\mathcal{E}(\nu) \le \mathcal{E}_T(\nu) + \sqrt{(H(\nu) + \ln(1/\epsilon))/T}"
    with pytest.raises(InputError, match="--let"):
        read(claim)
    let = {"er_D": r"\mathcal{E} (\nu)", "er_S": r"\mathcal{E}_T(\nu)", "KL": r"H(\nu)"}
    assert read(claim, **let, n="T", delta=r"\epsilon") == PLAIN


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (r"L(Q) \le \hat L(Q) + KL(P\|Q)/n", "not about one posterior"),
        (r"L(Q) \le \hat L(\rho) + KL/n", "not about one posterior"),
        (r"L(h) \le \hat L(h) + KL(Q\|P)/n", "not about one posterior"),
        (r"R(B_Q) \le 2R_S(G_Q) + KL(Q\|P)/n", "not about one posterior"),
        (r"L(h) \le \hat L(h) + KL/n", "not known to be about a posterior"),
        (r"er_D(\hat w) \le er_S + \mu^2/n", "not known to be about a posterior"),
        (r"L(Q) \le R(Q) + KL/n", "cannot both be the true risk"),
        (r"L(Q) \le \hat L(Q) + L_S(Q) + KL/n", "cannot both be the empirical risk"),
        (r"L(Q) \le \hat L(Q) + KL(Q\|P) + KL(Q\|\pi)", "cannot both be the divergence"),
        (r"L(Q) \le \hat L(Q) + KL(Q\|P_S)/n", "fixed in advance"),
        (r"L(Q) \le \hat L_\gamma(Q) + KL/n", "--let"),
        (r"L_0(Q) \le \hat L(Q) + KL/n", "--let"),
        (r"\tilde L(Q) \le \hat L(Q) + KL/n", "--let"),
        (r"L'(Q) \le \hat L(Q) + KL/n", "--let"),
        (r"L^2(Q) \le \hat L(Q) + KL/n", "--let"),
        (r"L(Q) \le \hat L(Q) + D_\alpha(Q\|P)/n", "--let"),
        (r"L(Q) \le \hat L(Q) + \chi^2(Q\|P)/n", "--let"),
        (r"\mathbb{E}_{h\sim Q}[L(h)^2] \le KL/n", "--let"),
        (r"\mathbb{E}_{h\sim Q} L(h)^2 \le KL/n", "--let"),
        (r"\mathbb{E}_{h\sim Q}[L(h)]^2 \le KL/n", "inside the mean or outside"),
        (r"\mathbb{E}_{h\sim Q}[L(g)] \le KL/n", "--let"),
        (r"\mathbb{E}_{S\sim D}[L(Q)] \le KL/n", "--let"),
        (r"\mathbb{E}_{S}[L(Q)] \le \mathbb{E}_{S}[\hat L(Q)] + KL/n", "--let"),
        (r"\mathbb{E}_{h\sim Q}[L(h) + 1] \le KL/n", "--let"),
        (r"L(Q) \le \hat L(Q) + (KL + \ln(1/\epsilon))/n", "no chance of failure"),
        (r"L(Q) \le \hat L(Q) + (KL + \ln(1/\delta))/T", "no sample size"),
        (r"L(Q) \le \hat q + (KL + \ln(1/\delta))/n", "no empirical risk"),
        (r"L(Q) \le \hat L(Q) + (K + \ln(1/\delta))/n", "no divergence"),
        (r"L(Q) \le \hat L(Q) + KL/m + 1/N", "no sample size"),
        (r"L(Q) \le \hat L_m(Q) + KL/(n - m)", "over m examples"),
        ("er_D <= er_S + r_n + KL/(n*delta)", "r_n seems to depend"),
        ("p <= q + KL/n", "no true risk"),
        (r"R(Q) \le \hat L(Q) + KL/n", "different losses"),
        (r"L^{01}(Q) \le \hat L^{\ell}(Q) + KL/n", "different losses"),
        (r"\mathbb E_Q L^{0-1}(h) \le \mathbb E_Q \hat L(h) + KL/n", "different losses"),
        (r"L^{01}_{MV}(Q) \le \hat L^{01}(Q) + KL/n", "--let"),
        (r"L^\ell(Q) \le \hat L^\ell_T(Q) + KL/n", "--let"),
        (r"\mathbb E_Q[L] \le \mathbb E_Q[\hat L_\gamma] + KL/n", "--let"),
        (r"\mathbb E_Q L(B_Q) \le \hat L(Q) + KL/n", "--let"),
        (r"er_D \le er_S + KL(P\|Q)/n", "posterior in second place"),
        (r"L_D \le L_S + KL(\pi\|\rho)/n", "posterior in second place"),
        (r"L(\mathcal Q) \le \hat L(Q) + KL/n", "two fonts"),
        (r"L(Q) \le \hat L(Q) + KL(Q\|P) + KL(Q\|\mathcal{P})", "two fonts"),
        (r"L(Q) \le \hat L(Q) + KL(Q\|\hat P)/n", "fixed in advance"),
        (r"L(Q) \le \hat L(Q) + KL(Q\|P_Q)/n", "fixed in advance"),
        (r"R(\rho) \le r(\rho) + KL(\rho\|\pi_{\beta r})/n", "fixed in advance"),
        (r"L(Q) \le \hat L(Q) + d(Q, P)/n", "--let"),
        (r"L(Q) \le \hat L_m(Q) + KL/n", "over m examples, and n"),
        (r"L(Q) \le \hat L_n(Q) + KL/m", "over n examples, and m"),
        ("er_D <= er_S + KL/d", "no sample size"),
        ("er_D <= er_S + d*log(n)/n", "no divergence"),
        (r"L(Q) \le \hat L(Q) + \hat V KL/(n\delta)", "seems to depend on the data"),
        (r"L(Q) \le \hat L(Q) + d_Q + KL/(n\delta)", "seems to depend on the data"),
        (r"L(\rho) \le \hat L(\rho) + \rho + KL/(n\delta)", "seems to depend on the data"),
        (r"\forall \lambda > 0: L(Q) \le \hat L(Q) + \lambda/n + KL/\lambda", "all at once"),
        (r"\forall Q, n: L(Q) \le \hat L(Q) + KL/n", "each n that is fixed"),
        (r"\forall \pi, \rho: R(\rho) \le r(\rho) + KL(\rho\|\pi)/n", "each π that is fixed"),
        ("er_D <= er_S + t/n + KL/t for all t > 0", "all at once"),
        ("er_D <= er_S + t/n + KL/t for each t > 0", "all at once"),
        (r"\forall\, n \ge 1: L(Q) \le \hat L(Q) + KL/n", "each n that is fixed"),
        ("er_D <= er_S + KL/n for all 8 <= n", "each n that is fixed"),
        ("er_D <= er_S + KL/n for all Q and n", "each n that is fixed"),
        (r"\forall Q, P_0: L(Q) \le \hat L(Q) + KL(Q\|P_0)/n", "each P_0 that is fixed"),
        (r"\forall S: L(Q) \le \hat L(Q) + KL/n", "not for all samples"),
        (r"L(Q) \le \hat L(Q) + (KL - \ln(\delta\pi(\lambda)))/n", "a function's value"),
        (r"L(Q) \le \hat L(Q) + (KL - \ln\frac{\delta(n)}{2})/n", "a function's value"),
        (r"\mathcal L(Q) \le \hat L(Q) + KL/n", "two fonts"),
        (r"E L(Q) \le E \hat L(Q) + KL/n", "an expectation"),
        (r"E_{S\sim D} L(Q) \le \hat L(Q) + (KL - \ln\delta)/n", "an expectation"),
        (r"\mathcal{D}(\hat L(Q), L(Q)) \le KL/n", "any distance"),
        (r"L(Q) \le \hat L(Q) + \sqrt{(KL - \ln\delta) V_n/n}", "V_n seems to depend"),
        (f"{PLAIN} + t for t = KL or t = 1", "t seems to depend"),
        (r"er_D \le er_S + KL(\pi\|\rho^*)/n", "fixed in advance"),
        (r"D(L_S(Q), L_D(Q)) \le KL/n", "any distance"),
        (r"R(Q) \le 2R_S(G_Q) + KL/n", "different classifiers"),
        (r"l(Q) \le \hat L(Q) + KL/n", "different losses"),
        (r"L(Q) - L \le \hat L(Q) + KL/(n\delta)", "L seems to depend"),
        (r"L(Q) \le \hat L(Q) + D(Q, P)/n", "any distance"),
        (r"L_{\hat\rho} \le L_S + KL/n", "not about one posterior"),
        (r"L(Q) \le L_{S'}(Q) + KL/n", "--let"),
        (r"L(Q) \le \hat L_{S_2}(Q) + KL/n", "--let"),
        (r"L(Q) \le \hat L_{2n}(Q) + KL/n", "--let"),
        (r"L(Q) \le R_n + KL/(n\delta)", "R_n may stand for it"),
        (r"\mathbb E_Q L \hat L \le KL/n", "not about one posterior"),
        (r"\mathbb E_Q L(Q) \le KL/n", "--let"),
        (r"L(Q) \le \hat L(Q) + E\sqrt{KL/n}", "an expectation"),
        (r"L(Q) \le \hat L(Q) + KL(Q\|P_1)/n", "fixed in advance"),
        (r"er_D \le er_S + KL(\rho)/(n\delta)", "the function KL"),
        (r"L(Q) \le \hat L(Q) + \lambda^* + KL/(n\delta)", "seems to depend"),
        (r"\int R \, d\pi \le \int r \, d\rho + KL/n", "not about one posterior"),
        (r"\int R^2 \, d\rho \le KL/n", "--let"),
        (r"\int R(\theta) \, \rho(d\eta) \le KL/n", "--let"),
        (r"L(Q) \le \mathrm{kl}_-^{-1,+}(\hat L(Q), KL/n)", "--let"),
        (r"\Pr(L(Q) \le \hat L(Q) + 1/n) \ge 1 - \delta", "may be fixed before the sample"),
        (r"\Pr(L(Q) \le KL/n) + \Pr(L(Q) \le 1/n) \ge 1 - \delta", "--let"),
        (r"\Pr(\forall Q: L(Q) \le \hat L(Q) + KL/n) \ge 1 - 2\delta", "--let"),
        (r"\Pr(\forall Q, \delta: L(Q) \le KL/n) \ge 1 - \delta", "only the posterior"),
        (r"\Pr(\forall Q, n: L(Q) \le KL/n) \ge 1 - \delta", "only the posterior"),
        (r"\Pr(\forall Q, n \ge 1 \implies L(Q) \le KL/n) \ge 1 - \delta", "only the posterior"),
        (r"L(Q) \le \hat L(Q) + \sqrt{KL/n} \qquad (3)", "its label"),
        (r"(3) \quad L(Q) \le \hat L(Q) + KL/n", "its label"),
        (r"$$L(Q) \le \hat L(Q) + \sqrt{KL/n}$$ (\text{McAllester})", "its label"),
        ("er_D <= er_S + sqrt(KL/n) (2.1)", "its label"),
        ("er_D <= er_S + sqrt(KL/n) [12]", "its label"),
        (r"L(Q) \le \hat L(Q) + KL/n + \log_2(\xi(n))\big/(2\delta)", "of the quotient"),
        ("L(Q) ≤ L̂(Q) + (KL + ln(m+1)/δ)/m", "of the quotient"),
        (r"L(Q) \le \hat L(Q) + KL/n + \ln[(n+1)/\delta]²", "inside the logarithm"),
        (r"L(Q) \le \hat L(Q) + \min_{1\le k\le n}(k/n + KL/k)", "over integers"),
        (r"L(Q) \le \mathrm{kl}^{+}(\hat L(Q), KL/n)", "the upper inverse"),
        (r"L(Q) \le \hat L(Q) + KL/(n\delta) = \epsilon", "a name for the other side"),
        (r"R(Q) \le r(Q) - r_{\min} + KL/(n\delta)", "seems to depend"),
        (r"\Pr(\forall Q \text{ and } P: L(Q) \le KL/n) \ge 1-\delta", "each P that is fixed"),
        (r"L(Q) \le KL/n \text{ for all } Q \text{ and } S", "not for all samples"),
        (r"\forall Q \land n: L(Q) \le KL/n", "each n that is fixed"),
        (r"L(Q) \le KL/n \text{ for } Q, P", "each P that is fixed"),
        (r"(L(Q) - \hat L(Q))^+ - KL/n \le 0", "positive or negative part"),
        (r"(L(Q) - \hat L(Q))^{+} \sqrt{n} \le KL", "positive or negative part"),
        ("(er_D - er_S)⁺ - KL/n ≤ 0", "positive or negative part"),
        ("(er_S - er_D)^- (1 + 1/n) <= KL", "positive or negative part"),
        (r"L(Q) \le \sqrt{KL/n}~~~(3d)", "its label"),
        (r"L(Q) \le \sqrt{KL/n}\ {(2-1)}", "its label"),
        (r"L(Q) \le \sqrt{KL/n}\ (ii)", "its label"),
        (r"L(Q) \le \sqrt{KL/n}\ (Maurer)", "its label"),
        (r"(a)\ L(Q) \le \sqrt{KL/n}", "its label"),
        ("2. er_D <= KL/n", "its label"),
        (r"- $L(Q) \le KL/n$", "an item of a list"),
        (r"er_D \le er_S + \mu^T\mu/n", "a transpose"),
        (r"L(Q)^{0-1} \le KL/n", "the name of a loss"),
        (r"er_D \le er_S + \mu/(nd) \text{ if } d = \infty", "are finite"),
        (r"L(Q) \le KL/n + \ln\{n+1\}\delta^{-1}", "of the quotient"),
        (r"L(Q) \le KL/n + \ln\{n/\delta\}^2", "inside the logarithm"),
        ("L(Q) ≤ L̂(Q) + (KL + ln n/√δ)/n", "two readings"),
        ("L(Q) ≤ L̂(Q) + (KL + ln 2√n - ln δ)/n", "two readings"),
        (r"L(Q) \le (KL + \ln\frac1\delta\xi(n))/n", "two readings"),
        (r"L(Q) \le (KL + \ln(n+1)/\sqrt\delta)/n", "of the quotient"),
        (r"\forall P, Q: L(P) \le KL(P\|Q)/n", "each Q that is fixed"),
        (r"\Pr(\forall Q: L(Q) \le KL/n \text{ for } n \ge 8) \ge 1-\delta", "only the posterior"),
        ("er_D <= er_S + mu^T*mu/n", "a transpose"),
        (r"er_D \le er_S + \mu'\mu/n", "a transpose"),
        (r"L(Q) \le \sqrt{KL/n}\ \left( 3 \right)", "its label"),
        (r"L(Q) \le \sqrt{KL/n}\ (II)", "its label"),
        ("er_D <= sqrt(KL/n)(3)", "a label"),
        ("- er_D <= KL/n", "a label"),
        ("(er_D - er_S)^+sqrt(n) <= KL", "positive or negative part"),
        (r"\mathbb E_Q(L(h) - \hat L(h))⁴ \le KL", "inside the mean"),
        ("er_D <= mu/(n*d) if d >= oo", "are finite"),
        ("er_D <= er_S + (KL/n)^1/2", "a whole exponent"),
        ("L(Q) ≤ KL/(n(1 − e−λ))", "a whole exponent"),
        (r"L(Q) \le KL + \ln\frac1\delta\exp\frac{1}{n}", "two readings"),
        (r"L(Q) \le KL + \ln\frac{1}{\delta}\cdot 2\sqrt n", "inside the logarithm"),
        ("er_D <= (KL + ln2 - ln(delta))/n", "a variable ln2"),
        (r"L(Q) \le KL/n \text{ and } n \ge 8", "may be a hypothesis"),
        ("er_D <= (KL + log2 - ln(delta))/n", "a variable log2"),
        ("er_D <= (KL + ln2n - ln(delta))/n", "a variable ln2n"),
        ("er_D ≤ (KL + log2√n - ln(δ))/n", "to that base"),
        ("er_D <= er_S + (KL + n^2/3)/n", "a whole exponent"),
        (r"L(Q) \le KL + \ln{(n+1)}^2", "inside the logarithm"),
        (r"L(Q) \le KL + \ln{\frac1\delta} · 2\sqrt n", "inside the logarithm"),
        ("er_D <= er_S + KL/(2n^2/3)", "a whole exponent"),
        ("er_D <= er_S + (KL/n) ^ 1/2", "a whole exponent"),
        ("er_D <= er_S + KL/(n+1)^3/2", "a whole exponent"),
        ("er_D ≤ er_S + (KL/n)¹ᐟ²", "is not allowed"),
        ("er_D <= (KL + log(12,500/delta))/n", "an argument and a base"),
        (r"L(Q) \le (KL + \log{2}\sqrt{n})/n", "inside the logarithm"),
        ("er_D <= (KL + ln (n+1)/delta)/n", "of the quotient"),
        ("er_D <= er_S + (KL + loglogn - log(delta))/n", "a function's value"),
        (r"R_Q \le \hat R_Q^{(n)} + KL/n", "a power or a part of its name"),
        (r"L_D \le \hat L_S^{\gamma} + KL/n", "a power or a part of its name"),
        (r"L(Q) \le \hat L(Q)^{(n)} + KL/n", "an index"),
        (r"L(Q) \le \hat L(Q) + KL \log^{(2)} n/n", "an index"),
        (r"L(Q) \le 1 \wedge (\hat L(Q) + KL/n) \le 1", "min or max"),
        (r"L_{\mathcal D}(Q) \le L_D(Q) + KL/n", "two fonts"),
        (r"\mathrm{R}(Q) \le \hat R(Q) + KL/n", "two fonts"),
        (r"L(Q) \le D(Q\|P) + \mathcal{D}(Q\|P)/n", "cannot both be the divergence"),
        (r"L(Q) \le \hat L(Q) + (KL - \ln(\delta\pi(2)))/n", "a function's value"),
        (r"L(Q) \le \hat L(Q) + KL/n + \Psi(1/n) + \Psi", "a function's value"),
        (r"L(Q) \le \hat L(Q) + KL/n + s^2(n) + s", "a function's value"),
        (r"er_D \le er_S + KL(\rho_1)/(n\delta)", "the function KL"),
        (r"L(Q) \le \hat L(Q) + (KL + \ln (n+1)/\delta)/n", "logarithm of the quotient"),
        (r"L(Q) \le \hat L(Q) + (KL + \ln{2}\sqrt{n}/{\delta})/n", "inside the logarithm"),
        (r"L(Q) \le \hat L(Q) + KL + \ln\left(\frac{n}{\delta}\right)^2", "inside the logarithm"),
        (r"\Pr_{S\sim D^m}(\forall Q: L(Q) \le KL/n) \ge 1 - \delta", "over m examples"),
        (r"\Pr_{S, h\sim Q}(\forall Q: L(Q) \le KL/n) \ge 1 - \delta", "--let"),
        (r"\forall Q \in \mathcal{Q}: L(Q) \le \hat L(Q) + KL/n", "--let"),
    ],
)
def test_what_could_be_misread_is_refused(claim, cause):
    with pytest.raises(InputError, match=cause):
        read(claim)


def test_let_takes_no_part_of_a_symbol():
    with pytest.raises(InputError, match="part of another symbol"):
        read(r"F(Q) \le \hat F(Q) + KL/n", er_D="F(Q)")
    with pytest.raises(InputError, match="name for let"):
        read(PLAIN, risk="F")


def test_m_beside_n_is_a_parameter_once_n_is_known_to_be_the_size():
    plain = "er_D <= er_S + KL/n + delta/m"
    assert read(plain, ["m > 0"], n="n") == plain
    assert read(r"L(Q) \le \hat L_n(Q) + KL/n + \delta/m", ["m > 0"]) == plain
    with pytest.raises(InputError, match="m or n may be the sample size"):
        read("er_D <= er_S + (KL + log(n/delta))/m", ["m >= 8"])


def test_the_guards_see_through_where_and_let():
    plain = "er_D <= er_S + t/n + KL/t"
    assert read_bound(f"{plain} for all t > 0", ["t < n"], {}, ["t"]).hypotheses
    with pytest.raises(InputError, match="each t that is fixed"):
        read(plain, [r"\forall t > 0"])
    with pytest.raises(InputError, match="each n that is fixed"):
        read(r"\forall T: er_D \le er_S + KL/T", n="T")
    with pytest.raises(InputError, match="over m examples, and T"):
        read(r"L(Q) \le \hat L_m(Q) + KL/T", n="T")
    with pytest.raises(InputError, match="cannot both be the sample size"):
        read("er_D <= er_S + KL/m", ["m = 2*n"], n="m")


@pytest.mark.parametrize("where", ["n >= 2", "m >= 2"])
def test_a_hypothesis_may_call_the_sample_size_n(where):
    bound = read_bound(r"L(Q) \le \hat L(Q) + KL/(m - 1)", [where], {})
    assert text(*bound.conclusions) == "er_D <= er_S + KL/(n - 1)"
    assert text(*bound.hypotheses) == "n >= 2"


@pytest.mark.parametrize(
    ("claim", "where"),
    [("KL/T", "n >= 2"), ("KL/m", "m < n"), ("(KL + log(1/eta))/n", "delta < 1/2")],
)
def test_a_role_in_a_hypothesis_alone_makes_no_other_name_a_parameter(claim, where):
    with pytest.raises(InputError, match="may stand for it"):
        read(f"er_D <= er_S + {claim}", [where])


@pytest.mark.parametrize(
    ("rest", "role"),
    [
        ("(KL + log2(2*n/t))/n + t", "delta"),
        ("1/n + (KL + t)/n + sqrt((KL + t)/n)", "delta"),
        ("sqrt((KL + 1)/(n*t))", "delta"),
        ("sqrt((t + log(n/delta))/n)", "KL"),
    ],
)
def test_a_range_makes_no_parameter_of_what_stands_where_a_missing_role_would(rest, role):
    with pytest.raises(InputError, match=f"{role}, and t may stand for it"):
        read(f"er_D <= er_S + {rest}", ["t > 0"])
    assert read(f"er_D <= er_S + {rest}", ["t > 0", f"{role} >= 0"])


def test_a_norm_may_be_named():
    assert read(r"er_D \le 2\|w\|^2/n", mu=r"\|w\|") == "er_D <= 2*mu**2/n"


def test_a_named_product_may_be_a_term_of_a_sum():
    assert read(r"er_D \le er_S + \sqrt{(\ln |H| + \ln(1/\delta))/n}", KL=r"\ln |H|") == PLAIN


def test_a_parameter_is_fixed_or_uniform_as_the_user_says():
    plain = "er_D <= er_S + t/n + KL/t"
    assert read(f"{plain} for t > 0") == read(rf"\forall Q: {plain}", ["t > 0"]) == plain
    assert read(plain, ["t >= KL"]) == read(plain, ["t = sqrt(n)"]) == plain
    assert read_bound(f"{plain} for all t > 0", ["t = KL + 1"], {}, ["t"]).hypotheses
    with pytest.raises(InputError, match="--uniform t"):
        read(plain, ["t = KL + 1"])
    with pytest.raises(InputError, match="all at once"):
        read(rf"\forall t: {plain}", ["t > 0"])


def test_a_hypothesis_about_a_name_that_the_bound_lacks_is_refused():
    with pytest.raises(InputError, match="about m, but"):
        read(PLAIN, ["m >= 8"])
    with pytest.raises(InputError, match="about epsilon, but"):
        read(r"er_D \le er_S + KL/(n\varepsilon)", ["epsilon >= 1/n"], delta=r"\varepsilon")
    assert read("er_D <= er_S + t/n + KL/t", ["t = 2^k", "integer(k)"])
    with pytest.raises(InputError, match="without KL"):
        read("er_D <= er_S + mu^2/n", ["mu > 0", "KL >= 0"])


def test_let_merges_no_two_names():
    assert read(r"er_D \le er_S + (\mu^2 + n)/N", n="N", d="n") == "er_D <= er_S + (mu**2 + d)/n"
    with pytest.raises(InputError, match="cannot both be the chance of failure"):
        read(r"er_D \le er_S + \delta + (KL - \ln\epsilon)/n", delta=r"\epsilon")
    with pytest.raises(InputError, match="cannot both be the sample size"):
        read(r"er_D \le er_S + \frac{KL}{m} + \frac{1}{2n}", n="m")
    with pytest.raises(InputError, match="or in a product"):
        read(r"er_D \le er_S + \frac{KL}{T} + \frac{1}{CT}", n="T")


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (r"L(Q) < \inf_{t>0} (\hat L(Q) + t/n + KL/t)", "no extremum"),
        (r"L(Q) \le \sup_{t>0} (\hat L(Q) + t/n + KL/t)", "no extremum"),
        (r"L(Q) \le \hat L(Q) - \inf_{t>0} (t/n + KL/t)", "no extremum"),
        (r"L(Q) \le \inf_t (\hat L(Q) + t/n + KL/t)", "a parameter with a range"),
        (r"er_D \le \inf_{\mu>0} (er_S + \mu^2/n)", "a parameter with a range"),
        (r"\sup_Q (L(Q) - \hat L(Q)) \le KL/n", "a parameter with a range"),
        (f"{PLAIN} for large n", "no extremum"),
        (r"L(Q) \le \hat L(Q) + (KL + \ln\frac{1}{\delta\pi(h)})/n", "a function's value"),
        (r"L(Q) \le \hat L(Q) + (KL + \ln\frac{1}{\delta h})/n", "h is no number"),
    ],
)
def test_what_no_statement_can_say_is_refused(claim, cause):
    with pytest.raises(InputError, match=cause):
        bound_statement(claim)


@pytest.mark.parametrize(
    ("claim", "plain"),
    [
        (r"er_D \le \inf_{t>0} (er_S + t/n + KL/t)", "er_D <= er_S + t/n + KL/t"),
        (r"er_S + \min_{t>0}\{t/n + KL/t\} \ge er_D", "er_S + (t/n + KL/t) >= er_D"),
        (r"er_D \le er_S + \inf_{t>0} t/n + KL/t", "er_D <= er_S + (t/n + KL/t)"),
        (r"er_D \ge \sup_{t>0} (er_S - t/n - KL/t)", "er_D >= er_S - t/n - KL/t"),
    ],
)
def test_an_extremum_over_a_parameter_makes_it_uniform(claim, plain):
    found, expected = bound_statement(claim), bound_statement(plain, "t > 0", "t")
    assert found.claim == expected.claim
    assert found.claim != bound_statement(plain, "t > 0").claim


def test_let_names_a_sum_only_where_it_is_one_term():
    claim = r"er_D \le er_S + \frac{KL}{m - r} + 1/(2(m-r))"
    assert read(claim, ["m - r >= 8"], n="m - r") == "er_D <= er_S + KL/n + 1/(2*n)"
    for size in ("2m - r", "m - r^2", "1 - m - r"):
        with pytest.raises(InputError, match="may not be one term"):
            read(rf"er_D \le er_S + KL/({size})", n="m - r")


@pytest.mark.parametrize(
    ("claim", "let", "cause"),
    [
        (r"\Pr(\forall Q: L(Q) \le KL/\delta) \ge 1-\delta^2", {"delta": r"\delta^2"}, "by itself"),
        (r"\Pr(\forall Q: L(Q) \le KL/\delta) \ge 1-\eta", {"delta": r"\eta"}, "cannot both"),
        (r"\Pr(\forall Q: L(Q) \le KL/\eta) \ge 1-\delta", {"delta": r"\eta"}, "not the one"),
        (r"L(Q) \le (KL + x - \ln(e^{-x}))/n", {"delta": "e^{-x}"}, "stands by itself"),
        (r"L(Q) \le KL/(2m^2)", {"n": "2m"}, "one term"),
        (r"L(Q) \le (\ln |H|/\delta)/n", {"KL": r"\ln |H|"}, "one term"),
        (r"L(Q) \le (KL + \ln(n)/\eta)/n", {"delta": r"\eta"}, "of the quotient"),
        (r"F(Q) \le \hat L(Q') + KL(Q'\|P)/n", {"er_D": "F(Q)"}, "not about one posterior"),
        (r"L(Q) \le KL/n", {"n": r"\,"}, "a notation of its own"),
        (r"L(Q) \le KL/m/2", {"n": "m/2"}, "one term"),
        (r"L(Q) \le KL/(n\delta_1) + \delta_{1}", {"delta": r"\delta_1"}, "stands by itself"),
    ],
)
def test_let_loses_no_link_between_names(claim, let, cause):
    with pytest.raises(InputError, match=cause):
        read(claim, **let)


def test_what_let_says_is_not_overruled():
    risks = {"er_D": r"F(\nu)", "er_S": r"G(\nu)"}
    assert read(r"F(\nu) \le G(\nu) + KL(\nu\|\mu)/n", **risks) == "er_D <= er_S + KL/n"
    with pytest.raises(InputError, match="posterior in second place"):
        read(r"F(\nu) \le G(\nu) + KL(\mu\|\nu)/n", **risks)
    with pytest.raises(InputError, match="no sample size"):
        read("er_D <= er_S + (KL + log(1/delta))/m", n="T")
