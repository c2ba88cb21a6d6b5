"""The steps that both kinds of job share."""
