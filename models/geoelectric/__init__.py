"""From electric-field samples to states and their reliability (Wen et al., 2022)."""
