// Generated from shaders/ by `python -m generate`. Do not edit.
uniform float u_mix_rows;
uniform float u_quads;
uniform float u_groups;
uniform float u_rows;
uniform sampler2D u_mix;
uniform sampler2D u_coefficients;

vec4 mixOf(float mode, float group)
{
    return vrfItem(u_mix, u_mix_rows, (mode * u_groups) + group);
}

vec4 compute(vec2 uv)
{
    float group = vrfIndex(uv, u_rows);
    float quads = (group < u_groups) ? u_quads : 0.0;
    vec4 total = vec4(0.0);
    for (float quad = 0.0; quad < quads; quad += 1.0)
    {
        vec4 four = vrfTexel(u_coefficients, vec2((quad + 0.5) / u_quads, 0.5));
        float mode = 4.0 * quad;
        total += ((((mixOf(mode, group) * four.x) + (mixOf(mode + 1.0, group) * four.y)) + (mixOf(mode + 2.0, group) * four.z)) + (mixOf(mode + 3.0, group) * four.w));
    }
    return total;
}
