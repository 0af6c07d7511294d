"""How statements cite the two papers."""

JIN_WANG = "Jin & Wang (2012)"
MCALLESTER = "McAllester (2003)"

TRANSCRIPTION = (
    "We work from machine transcriptions of the papers, so a slip may not be the authors'."
)
