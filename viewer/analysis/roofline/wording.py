"""The chip and the floor in sentences, for findings, tables and the window alike."""

from viewer.analysis.roofline.chip import Evidence, Hardware
from viewer.analysis.roofline.floor import Floor, MeasuredStep, Share
from viewer.model.causes import StepKind
from viewer.model.parts import Part
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences
from viewer.support.units import format_duration, format_size

_SOURCES = {
    Evidence.CHOSEN: N_("Chip: {chips}, as chosen."),
    Evidence.NPU_SMI: N_("Chip: {chips}, by npu-smi."),
    Evidence.CAPTURE: N_("Chip: {chips}, inferred from the capture."),
}
_DISTANCES = {
    Share.BELOW_ROOF: N_("{time} in kernels below their roof"),
    Share.SMALL_KERNELS: N_("{time} in small kernels"),
    Share.UNRATED: N_("{time} in kernels with no known roof, such as attention"),
    Share.COMMUNICATION: N_("{time} in communication"),
    Share.IDLE: N_("{time} idle"),
}
_STEP_NAMES = {
    None: N_("All kernels"),
    StepKind.PREFILL: N_("A typical prefill step"),
    StepKind.DECODE: N_("A typical decode step"),
}
_LEAST_NAMED = 0.01  # of the step


def chip_sentences(hardware: Hardware) -> str:
    names = [chip.name for chip in hardware.chips if chip.name]
    if not hardware.chips:
        return _(
            "The capture does not tell its chip. Choose it, or enter its peaks, with --chip or in the window."
        )
    sentences = [_(_SOURCES[hardware.evidence]).format(chips=" / ".join(names)) if names else ""]
    tflops = _range([chip.tflops for chip in hardware.chips])
    if hardware.fastest:
        rates = _range([chip.gb_per_s for chip in hardware.chips if chip.gb_per_s])
        sentences.append(
            _("Its peaks are {tflops} TFLOP/s in 16 bits and {rates} GB/s.").format(
                tflops=tflops, rates=rates
            )
        )
    else:
        sentences.append(
            _("Its peak is {tflops} TFLOP/s in 16 bits; its bandwidth is not known.").format(tflops=tflops)
        )
    if hardware.contradicted:
        doubt = _(
            "The capture's own counters give a peak of {tflops} TFLOP/s, so this may be the wrong chip."
        )
        sentences.append(doubt.format(tflops=_range([hardware.measured_tflops or 0])))
    if hardware.ambiguous or not hardware.fastest:
        sentences.append(
            _("That is ambiguous: choose the chip, or enter its peaks, with --chip or in the window.")
        )
    return join_sentences(sentences)


def step_name(step: MeasuredStep) -> str:
    return _(_STEP_NAMES[step.kind]) if step.kind in _STEP_NAMES else _("A typical step")


def floor_sentences(floor: Floor) -> str:
    """The floor beside the measured step, and what could make it wrong."""
    step, rates = floor.step, {chip.gb_per_s or 0: chip.name for chip in floor.hardware.chips}
    values = {
        "size": format_size(floor.weight_bytes),
        "weights": format_duration(floor.weights_ns),
        "arithmetic": format_duration(floor.arithmetic_ns),
        "floor": format_duration(floor.floor_ns),
        "step": format_duration(step.wall_ns),
    }
    if step.kind is None:
        sentence = _(
            "At the chip's peaks the kernels with exact shapes take {floor}; all kernels span {step}."
        )
    elif Part.ATTENTION not in step.parts:
        sentence = _("At the chip's peaks the kernels with exact shapes take {floor}; the step takes {step}.")
    elif floor.weights_ns >= floor.arithmetic_ns:
        sentence = _("The weights alone ({size}) take {weights} to read; the step takes {step}.")
    else:
        sentence = _(
            "The matrix arithmetic alone takes {arithmetic} at the chip's peak; the step takes {step}."
        )
    sentences = [sentence.format(**values)]
    if Part.MOE in step.parts:
        sentences.append(
            _("That leaves out the routed experts, since the capture does not say which ones ran.")
        )
    if len(rates) > 1:
        doubt = _("The chip is ambiguous: this assumes {fast} GB/s, but a {chip} has {slow} GB/s.")
        sentences.append(
            doubt.format(fast=f"{max(rates):,.0f}", chip=rates[min(rates)], slow=f"{min(rates):,.0f}")
        )
    if floor.beaten:
        sentences.append(
            _("The products beat the peaks, so the chip is another, or its cache holds the weights.")
        )
    return join_sentences(sentences)


def distance_sentence(floor: Floor) -> str:
    shares = sorted(_DISTANCES, key=lambda share: -floor.shares[share])
    named = [share for share in shares if floor.shares[share] >= _LEAST_NAMED * floor.step.wall_ns]
    parts = _(", ").join(
        _(_DISTANCES[share]).format(time=format_duration(floor.shares[share])) for share in named
    )
    distance, least = format_duration(floor.step.wall_ns - floor.floor_ns), format_duration(floor.floor_ns)
    sentence = _("It is {distance} above its floor of {floor}: {parts}.")
    return sentence.format(distance=distance, floor=least, parts=parts) if named else ""


def _range(values: list[float]) -> str:
    return "–".join(dict.fromkeys(f"{value:,.0f}" for value in (min(values), max(values))))
