// One step towards the running total of the facets. It adds to each run's count those of 15 before it.
uniform VRF_TEXTURE u_runs;
uniform float u_runs_rows;
uniform float u_stride; // 1 in the first step, and 16 times as much in each after it

float4 compute(float2 uv)
{
    float run = vrfIndex(uv, u_runs_rows);
    float4 total = VRF_NEAREST(u_runs, uv);
    for (float back = u_stride; back <= min(run, 15.0 * u_stride); back += u_stride)
        total.w += vrfItem(u_runs, u_runs_rows, run - back).w;
    return total;
}
