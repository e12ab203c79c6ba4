// Generated from shaders/ by `python -m generate`. Do not edit.
// A stream in colour, on a rectangle through its grid whose vertices come from placeOnGrid.
#include "../Field.hlsl"

// The rectangle's corner and its two whole edges, as places in the grid
uniform float3 u_cut_corner;
uniform float3 u_cut_across;
uniform float3 u_cut_up;
uniform VRF_TEXTURE u_minus;
uniform float3 u_minus_offset;
uniform float3 u_minus_scale;
uniform float3 u_minus_shape;
uniform float3 u_look; // opacity; and, for a stale stream, greyness and brightness

// The derivative along one edge of the velocity along the other, by a central difference of one cell.
float shear(VRF_TEXTURE field, float3 offset, float3 scale, float3 shape, float3 at, float3 along, float3 other)
{
    float3 reach = along / length(along * shape);
    float3 low = clamp(at - reach, 0.5 / shape, 1.0 - 0.5 / shape);
    float3 high = clamp(at + reach, 0.5 / shape, 1.0 - 0.5 / shape);
    float3 change = withWalls(filtered(field, high, shape) - filtered(field, low, shape), offset, scale);
    float span = dot((high - low) * u_size, normalize(along * u_size));
    return dot(change, normalize(other * u_size)) / max(span, 1e-12);
}

float4 valuesAt(VRF_TEXTURE field, float3 offset, float3 scale, float3 shape, float3 at, int quantity)
{
    float4 values = inFluid(filtered(field, at, shape), offset, scale);
    if (quantity == 2)
    {
        values.x = shear(field, offset, scale, shape, at, u_cut_across, u_cut_up)
            - shear(field, offset, scale, shape, at, u_cut_up, u_cut_across);
    }
    return values;
}

// 1 where a volume's cut meets the sides of the grid, so that it shows even where its colours are clear.
float frameAt(float3 at)
{
    float3 slant = abs(normalize(u_cut_across * u_size)) + abs(normalize(u_cut_up * u_size));
    float3 away = min(at, 1.0 - at) * u_size / (slant + 1e-6) / length(u_size);
    return step(1.5, u_shape.z) * (1.0 - smoothstep(0.001, 0.003, min(away.x, min(away.y, away.z))));
}

// `quantity` is 0 for the first field, 1 for speed and 2 for vorticity. The two choices are arguments so that a
// binding may compile them in: a software renderer runs both sides of other branches.
float4 shade(Varyings i, int quantity, bool subtract)
{
    float3 at = u_cut_corner + i.shape.x * u_cut_across + i.shape.y * u_cut_up;
    float4 values = valuesAt(u_field, u_offset, u_scale, u_shape, at, quantity);
    if (subtract)
    {
        float4 other = valuesAt(u_minus, u_minus_offset, u_minus_scale, u_minus_shape, at, quantity);
        values = float4(values.xyz - other.xyz, min(values.w, other.w));
    }
    float4 color = colored(quantity == 1 ? length(values.xyz) : values.x);
    color = lerp(color, float4(0.75, 0.82, 0.92, 1.0), 0.6 * frameAt(at));
    if (values.w < 0.5 || !isInside(at) || color.a < 0.004)
        discard;
    float3 grey = dot(color.rgb, float3(0.3, 0.59, 0.11));
    return float4(lerp(color.rgb, grey, u_look.y) * u_look.z, color.a * u_look.x);
}
