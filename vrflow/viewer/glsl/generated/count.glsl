// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_rows;
uniform sampler2D u_swirl;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

float isWithin(vec3 cell)
{
    return step(1.0, vrfTexel(u_swirl, texelOf(cell, u_shape)).x);
}

vec3 cellNumbered(float number)
{
    vec2 rows = vrfDivide(number, u_shape.x);
    return vec3(rows.y, vrfDivide(rows.x, u_shape.y).yx);
}

vec4 compute(vec2 uv)
{
    float first = 16.0 * vrfIndex(uv, u_rows);
    float end = min(first + 16.0, (u_shape.x * u_shape.y) * u_shape.z);
    vec4 total = vec4(0.0);
    float bit = 1.0;
    for (float number = first; number < end; number += 1.0)
    {
        vec3 cell = cellNumbered(number);
        vec3 next = vec3(isWithin(cell + vec3(1.0, 0.0, 0.0)), isWithin(cell + vec3(0.0, 1.0, 0.0)), isWithin(cell + vec3(0.0, 0.0, 1.0)));
        vec3 crossed = abs(next - vec3(isWithin(cell)));
        total += vec4(crossed * bit, (crossed.x + crossed.y) + crossed.z);
        bit *= 2.0;
    }
    return total;
}
