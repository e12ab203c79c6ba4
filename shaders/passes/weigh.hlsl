// The weights of each group of four rows of a basis, from the coefficients at the time shown.
uniform VRF_TEXTURE u_mix;
uniform float u_mix_rows;
uniform VRF_TEXTURE u_coefficients;
uniform float u_quads; // texels of coefficients
uniform float u_groups;
uniform float u_rows; // of the target

float4 mixOf(float mode, float group)
{
    return vrfItem(u_mix, u_mix_rows, mode * u_groups + group);
}

float4 compute(float2 uv)
{
    float group = vrfIndex(uv, u_rows);
    float quads = group < u_groups ? u_quads : 0.0;
    float4 total = 0.0;
    for (float quad = 0.0; quad < quads; quad += 1.0)
    {
        float4 four = VRF_NEAREST(u_coefficients, float2((quad + 0.5) / u_quads, 0.5));
        float mode = 4.0 * quad;
        total += four.x * mixOf(mode, group) + four.y * mixOf(mode + 1.0, group)
            + four.z * mixOf(mode + 2.0, group) + four.w * mixOf(mode + 3.0, group);
    }
    return total;
}
