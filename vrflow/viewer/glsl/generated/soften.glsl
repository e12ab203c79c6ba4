// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform sampler2D u_swirl;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec3 bothSides(vec3 cell, vec3 axis)
{
    vec2 low = vrfTexel(u_swirl, texelOf(cell - axis, u_shape)).xy;
    vec2 high = vrfTexel(u_swirl, texelOf(cell + axis, u_shape)).xy;
    return vec3(low + high, low.x - high.x);
}

vec2 unfolded(vec3 direction)
{
    vec3 on = direction / vec3(max(dot(abs(direction), vec3(1.0)), 1e-09));
    vec2 _698 = (vec2(1.0) - abs(on.yx)) * ((step(vec2(0.0), on.xy) * 2.0) - vec2(1.0));
    bvec2 _700 = bvec2(on.z >= 0.0);
    return vec2(_700.x ? on.xy.x : _698.x, _700.y ? on.xy.y : _698.y);
}

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    vec3 x = bothSides(cell, vec3(1.0, 0.0, 0.0));
    vec3 y = bothSides(cell, vec3(0.0, 1.0, 0.0));
    vec3 z = bothSides(cell, vec3(0.0, 0.0, 1.0));
    return vec4((((vrfTexel(u_swirl, uv).xy + x.xy) + y.xy) + z.xy) / vec2(7.0), unfolded(vec3(x.z, y.z, z.z)));
}
