// Generated from shaders/ by `python -m generate`. Do not edit.
uniform float u_runs_rows;
uniform float u_stride;
uniform sampler2D u_runs;

vec4 compute(vec2 uv)
{
    float run = vrfIndex(uv, u_runs_rows);
    vec4 total = vrfTexel(u_runs, uv);
    for (float back = u_stride; back <= min(run, 15.0 * u_stride); back += u_stride)
    {
        total.w += vrfItem(u_runs, u_runs_rows, run - back).w;
    }
    return total;
}
