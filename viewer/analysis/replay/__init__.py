"""What a change would gain, found by running a step again with that change made.

`building` turns a step into a `graph` of activities and dependencies, `edits` and `graphs_on` change it,
`schedule` runs it, and `prediction` sets the result beside the measured step.
"""
