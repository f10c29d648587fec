"""Fitting, issuing and scoring the gridded forecast."""
