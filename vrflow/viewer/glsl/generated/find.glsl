// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_runs_rows;
uniform float u_count;
uniform float u_rows;
uniform sampler2D u_runs;

vec4 runAt(float run)
{
    return vrfItem(u_runs, u_runs_rows, run);
}

vec3 cellNumbered(float number)
{
    vec2 rows = vrfDivide(number, u_shape.x);
    return vec3(rows.y, vrfDivide(rows.x, u_shape.y).yx);
}

vec4 compute(vec2 uv)
{
    float facet = vrfIndex(uv, u_rows);
    vec2 between = vec2(0.0, (4096.0 * u_runs_rows) - 1.0);
    float total = runAt(between.y).w;
    if (facet >= min(total, u_count))
    {
        return vec4(0.0);
    }
    if (total > u_count)
    {
        facet = min(floor(facet * (total / u_count)), total - 1.0);
    }
    while (between.x < between.y)
    {
        float middle = floor(0.5 * (between.x + between.y));
        vec2 _661 = vec2(between.x, middle);
        vec2 _666 = vec2(middle + 1.0, between.y);
        bvec2 _668 = bvec2(runAt(middle).w > facet);
        between = vec2(_668.x ? _661.x : _666.x, _668.y ? _661.y : _666.y);
    }
    float left = facet - ((between.x > 0.0) ? runAt(between.x - 1.0).w : 0.0);
    vec3 bits = runAt(between.x).xyz;
    vec4 found = vec4(0.0);
    for (float within = 0.0; (within < 16.0) && (left >= 0.0); within += 1.0)
    {
        vec3 crossed = fract(bits * 0.5) * 2.0;
        float axis = (1.0 + step(crossed.x, left)) + step(crossed.x + crossed.y, left);
        found = vec4(within, 0.0, 0.0, axis);
        left -= ((crossed.x + crossed.y) + crossed.z);
        bits = floor(bits * 0.5);
    }
    return vec4(cellNumbered((16.0 * between.x) + found.x), found.w);
}
