"""The spellings of operators, brackets, letters and functions, in each notation."""

import re

from pacmargin.kernel.primitives import FORMS
from pacmargin.syntax.definitions import DEFINITIONS
from pacmargin.syntax.letters import GREEK, on_paper, without_fonts
from pacmargin.syntax.parser import BUILT_IN

# For each kind of token: what it means, and the ways to write that.
_SYMBOLS = {
    "SIGN": {"+": "+", "-": "- − –"},
    "TIMES": {"*": r"* · × ⋅ ∗ ∙ \cdot \times \ast", "/": r"/ ÷ ∕ ⁄ \div"},
    "POWER": {"^": "^ **"},
    "UNDER": {"_": "_"},
    "BANG": {"!": "!"},
    "RELATION": {
        "<": r"< \lt",
        ">": r"> \gt",
        "<=": r"<= ≤ ⩽ ≦ \le \leq \leqslant \leqq",
        ">=": r">= ≥ ⩾ ≧ \ge \geq \geqslant \geqq",
        "==": "= ==",
        "!=": r"!= ≠ \ne \neq \not=",
        "≲": r"≲ \lesssim",
        "≳": r"≳ \gtrsim",
        "in": r"∈ \in",
        "..": "..",
        "→": "→",
        "↓": r"↓ ↘ \downarrow \searrow",
        "↑": r"↑ ↗ \uparrow \nearrow",
        "~": r"~ ∼ \sim",
    },
    "INFIX": {"over": r"\over", "choose": r"\choose"},
    "COMMA": {
        ",": ", ;",
        "or": r"∨ \lor \vee",
        "and": r"∧ & && \land \wedge",
        "‖": r"‖ ∥ \| \Vert \parallel \mid",
    },
    "IMPLIES": {"=>": r"=> ==> ⇒ ⟹ \implies \Rightarrow \Longrightarrow"},
    "FOR": {"for": r"∀ \forall"},
    "COLON": {":": r": \colon"},
    "OPEN": {
        "(": "(",
        "[": r"[ \lbrack",
        "{": "{",
        "\\{": r"\{ \lbrace",
        "⌊": r"⌊ \lfloor",
        "⌈": r"⌈ \lceil",
        "|": r"\lvert \left| \bigl| \Bigl| \biggl| \Biggl|",
    },
    "CLOSE": {
        ")": ")",
        "]": r"] \rbrack",
        "}": "}",
        "\\}": r"\} \rbrace",
        "⌋": r"⌋ \rfloor",
        "⌉": r"⌉ \rceil",
        "|": r"\rvert \right| \bigr| \Bigr| \biggr| \Biggr|",
    },
    "BAR": {"|": r"| ∣ \vert"},
    "GAP": {",": r"\quad \qquad"},
    "PAIR": {"over": r"\frac \dfrac \tfrac \cfrac \nicefrac", "choose": r"\binom \dbinom \tbinom"},
    "ROOT": {"sqrt": r"\sqrt"},
    "FUNCTION": {"√": "√"},
    "SUM": {"sum": r"∑ \sum"},
    "INTEGRAL": {"∫": "∫"},
    "CONSTANT": {"∞": r"∞ \infty", "…": r"… ... \dots \ldots \cdots"},
}
SYMBOLS = {
    spelling: (kind, meaning)
    for kind, meanings in _SYMBOLS.items()
    for meaning, spellings in meanings.items()
    for spelling in spellings.split()
}
CLOSERS = dict(zip(_SYMBOLS["OPEN"], _SYMBOLS["CLOSE"], strict=True))
ARGUMENT_BRACKETS = ("(", "[", "{", "\\{")
KEYWORDS = {
    "and": ("COMMA", "and"),
    "or": ("COMMA", "or"),
    "in": ("RELATION", "in"),
    "if": ("FOR", "for"),
    **dict.fromkeys(("then", "implies"), ("IMPLIES", "=>")),
    **dict.fromkeys(("for", "forall", "where", "when", "whenever", "with"), ("FOR", "for")),
}

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"

CIRCULAR = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_ALIASES = {"ln": "log", "ceil": "ceiling", "Abs": "abs", "Max": "max", "Min": "min", "Sum": "sum"}
_ALIASES |= {f"{prefix}{name}": f"a{name}" for name in CIRCULAR for prefix in ("arc", "ar")}
_ALIASES |= {"binom": "binomial", "lambertw": "LambertW", "ln_plus": "log_plus"}
_ALIASES |= {"KL": "kl", "D_KL": "kl", "Γ": "Gamma", "Φ": "Phi", "ξ": "xi"}
_ALIASES |= {"Phi_bar": "Phibar", "Φ_bar": "Phibar"}
# The words that bind a variable, with the forms that they stand for.
BINDERS = {name: name for name in (*FORMS, "sum")} | {"min": "minimum", "max": "maximum"}
BINDERS |= {"lim": "limit", "infimum": "inf", "supremum": "sup"}
BINDERS |= {"int": "integrate", "integral": "integrate"}


def any_of(*kinds: str) -> str:
    """A pattern for the symbols of these kinds or meanings."""
    spellings = [x for x, symbol in SYMBOLS.items() if {*symbol} & {*kinds}]
    ordered = sorted(spellings, key=len, reverse=True)
    return "|".join(re.escape(x) + ("(?![A-Za-z])" if x[-1].isalpha() else "") for x in ordered)


def function_named(word: str) -> str | None:
    """A font changes no word, but a Greek letter in another font is another letter."""
    bare = without_fonts(word)
    word = word if on_paper(bare)[:1] in GREEK.values() else bare
    name = _ALIASES.get(word, word)
    return name if any(name in known for known in (BUILT_IN, DEFINITIONS, BINDERS, ["o"])) else None
