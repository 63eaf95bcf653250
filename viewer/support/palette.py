"""The colours that carry meaning, shared by the window and the report.

Hues come from the colour-blind-safe sets of Okabe and Ito and of Paul Tol, and read on light and dark.
"""

ACTIVITY_COLOURS = {
    "computing": "#009E73",
    "communication": "#0072B2",
    "idle": "#B4BAC4",
}

ACCOUNT_COLOURS = {
    "useful": ACTIVITY_COLOURS["computing"],
    "overhead": "#DDCC77",
    "transfer": ACTIVITY_COLOURS["communication"],
    "waiting_for_peer": "#88CCEE",
    "idle": ACTIVITY_COLOURS["idle"],
    "not_recorded": "#555B66",
}
STALL_COLOUR = "#CC3311"

CAUSE_COLOURS = {
    "host": "#E69F00",
    "launch": "#56B4E9",
    "device_wait": "#6A5ACD",
    "sync": "#D55E00",
    "copy": "#F0E442",
    "compile": "#AA3377",
    "gc": "#8C6D31",
    "waiting_for_work": "#F4B6C8",
    "unknown": "#7A808A",
}

STEP_COLOURS = {"prefill": "#CC79A7", "decode": "#4477AA", "dummy": "#999933", "other": "#8A919C"}

PART_COLOURS = {
    "embedding": "#DDCC77",
    "encoder": "#999933",
    "attention": "#E69F00",
    "mlp": "#009E73",
    "moe": "#44BB99",
    "norm": "#88CCEE",
    "communication": "#0072B2",
    "lm_head": "#CC79A7",
    "sampling": "#D55E00",
    "draft": "#8B7BD8",
    "other": "#8A919C",
}

FLOOR_COLOURS = {
    "floor": "#6A5ACD",
    "below_roof": "#B3A9EA",
    "small_kernels": "#56B4E9",
    "unrated": "#B8935A",
    "communication": "#0072B2",
    "idle": "#B4BAC4",
}

RUN_COLOURS = ("#4477AA", "#EE7733", "#009E73", "#CC79A7", "#33BBEE", "#999933", "#CC3311", "#8A919C")
