// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform vec3 u_offset;
uniform vec3 u_scale;
uniform vec3 u_size;
uniform float u_level;
uniform vec3 u_axis;
uniform sampler2D u_field;

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec3 withWalls(vec4 texel, vec3 offset, vec3 scale)
{
    return (offset * texel.w) + (scale * texel.xyz);
}

vec4 slopeAt(vec3 cell, vec3 axis)
{
    vec3 low = max(cell - axis, vec3(0.0));
    vec3 high = min(cell + axis, u_shape - vec3(1.0));
    vec4 before = vrfTexel(u_field, texelOf(low, u_shape));
    vec4 after = vrfTexel(u_field, texelOf(high, u_shape));
    float span = max(dot(high - low, axis), 1.0) * dot(u_size / u_shape, axis);
    return vec4(withWalls(after - before, u_offset, u_scale) / vec3(span), step(1.5, before.w + after.w));
}

vec3 curlOf(vec3 alongX, vec3 alongY, vec3 alongZ)
{
    return vec3(alongY.z - alongZ.y, alongZ.x - alongX.z, alongX.y - alongY.x);
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    vec4 x = slopeAt(cell, vec3(1.0, 0.0, 0.0)) / vec4(u_level);
    vec4 y = slopeAt(cell, vec3(0.0, 1.0, 0.0)) / vec4(u_level);
    vec4 z = slopeAt(cell, vec3(0.0, 0.0, 1.0)) / vec4(u_level);
    vec3 curl = curlOf(x.xyz, y.xyz, z.xyz);
    vec3 stretch = vec3(x.x, y.y, z.z);
    vec3 skew = vec3(y.z + z.y, z.x + x.z, x.y + y.x);
    float swirl = length(curl) - (1.4 * sqrt((2.0 * dot(stretch, stretch)) + dot(skew, skew)));
    float clear = ((sign(x.w) * sign(y.w)) * sign(z.w)) * step(0.5, vrfTexel(u_field, uv).w);
    vec2 values = vec2(mix(-length(curl), swirl, clear), dot(curl, u_axis));
    return vec4(clamp(values, vec2(-60000.0), vec2(60000.0)), 0.0, 0.0);
}
