// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform vec3 u_sums_shape;
uniform float u_planes_rows;
uniform float u_mask_rows;
uniform vec3 u_fields;
uniform sampler2D u_sums;
uniform sampler2D u_planes;
uniform sampler2D u_mask;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec3 sumsOf(vec2 cell, float slice)
{
    return vrfTexel(u_sums, texelOf(vec3(cell, slice), u_sums_shape)).xyz;
}

vec3 sumsAt(vec3 cell)
{
    vec2 place = ((cell.xy + vec2(0.5)) * (u_sums_shape.xy / u_shape.xy)) - vec2(0.5);
    vec2 low = floor(place);
    vec2 share = place - low;
    vec3 below = mix(sumsOf(low, cell.z), sumsOf(low + vec2(1.0, 0.0), cell.z), vec3(share.x));
    return mix(below, mix(sumsOf(low + vec2(0.0, 1.0), cell.z), sumsOf(low + vec2(1.0), cell.z), vec3(share.x)), vec3(share.y));
}

float numberOf(vec3 cell, vec3 shape)
{
    return cell.x + (shape.x * (cell.y + (shape.y * cell.z)));
}

float planeAt(vec3 cell, float field)
{
    float index = numberOf(cell + vec3(0.0, 0.0, field * u_shape.z), u_shape);
    return step(0.0, field) * vrfItem(u_planes, u_planes_rows, index).x;
}

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

vec3 nearestHalves(vec3 values)
{
    vec3 grain = exp2(floor(log2(max(abs(values), vec3(6.1036e-05)))) - vec3(10.0));
    return floor((values / grain) + vec3(0.5)) * grain;
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    float fluid = (cell.z < u_shape.z) ? step(0.5, vrfItem(u_mask, u_mask_rows, numberOf(cell, u_shape)).x) : 0.0;
    vec3 planes = vec3(planeAt(cell, u_fields.x), planeAt(cell, u_fields.y), planeAt(cell, u_fields.z));
    return vec4(nearestHalves(sumsAt(cell) + planes), 1.0) * fluid;
}
