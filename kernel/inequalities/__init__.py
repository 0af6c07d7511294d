"""The rules that prove an inequality between real numbers, and the replay of a proof tree."""
