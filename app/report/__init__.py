"""The main job: verify, evaluate, simulate and certify, on one page."""
