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

vec4 bothSides(vec3 cell, vec3 axis)
{
    return vrfTexel(u_swirl, texelOf(cell - axis, u_shape)) + vrfTexel(u_swirl, texelOf(cell + axis, u_shape));
}

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    vec4 around = (bothSides(cell, vec3(1.0, 0.0, 0.0)) + bothSides(cell, vec3(0.0, 1.0, 0.0))) + bothSides(cell, vec3(0.0, 0.0, 1.0));
    return (vrfTexel(u_swirl, uv) + around) / vec4(7.0);
}
