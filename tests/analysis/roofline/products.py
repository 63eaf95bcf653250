"""Kernel rows with shapes."""

from tests.analysis.operators.operator_rows import kernel


def shaped(kind, start_us, duration_us, inputs, output, types="DT_BF16;DT_BF16", formats="ND;ND", **columns):
    return kernel(
        kind,
        start_us,
        duration_us,
        input_shapes=inputs,
        input_types=types,
        input_formats=formats,
        output_shapes=output,
        output_types="DT_BF16",
        output_formats="ND",
        **columns,
    )


def product(start_us, duration_us, rows, depth, columns, types="DT_BF16;DT_BF16", **more):
    inputs, output = f"{rows},{depth};{columns},{depth}", f"{rows},{columns}"
    return shaped("MatMulV2", start_us, duration_us, inputs, output, types, **more)
