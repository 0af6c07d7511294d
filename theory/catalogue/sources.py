"""How statements cite the two papers."""

JIN_WANG = "Jin & Wang (2012)"
MCALLESTER = "McAllester (2003)"

TRANSCRIPTION = (
    "We work from machine transcriptions of the papers, so a slip may not be the authors'."
)

# Where an encoding departs from the paper's wording in the same way as others do.
FINITE_KL = "KL(Q‖P) is taken to be finite; otherwise the bound says nothing."
THETA_AT_MOST_1 = "θ ≤ 1 is added, since the paper defines the normalised loss only there."
CLIPPED = "The first argument of kl is clipped at 1, beyond which it is undefined."
LOG_PLUS = "μ(γ) has ln⁺, where the paper's ln leaves it undefined for nγ² < 1."
