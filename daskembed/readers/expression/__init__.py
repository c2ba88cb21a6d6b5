"""Time courses of expression. `read` takes a file through four stages.

1. Bring genes into rows: `formats`, `layouts`, `long` and `headers` give a `matrix`.
2. Gather what is known of the samples: `samples` and `sheets` give `facts`.
3. Find the `design`: `axis` chooses the times, which `times` reads from the `mentions` and
   `numbered` parts of names; `conditions`, with `names`, keeps apart all that is no replicate.
4. Read the `numbers`, and describe the `genes`.

The words that these rules go by are in `vocabulary`.
"""
