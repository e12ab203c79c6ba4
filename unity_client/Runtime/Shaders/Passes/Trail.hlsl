// Generated from shaders/ by `python -m generate`. Do not edit.
// Sixteen points for each tracer, back along its streamline: a place, and the speed there, negated outside the fluid.
#include "../Tracers.hlsl"

uniform float u_rows; // of the target

float4 compute(float2 uv)
{
    float2 which = vrfDivide(vrfIndex(uv, u_rows), 16.0);
    float4 state = stateOf(which.x);
    float steps = which.x < u_count && state.w >= 0.0 ? which.y : 0.0;
    // Smoke reaches no farther back than the tip.
    float dt = (u_smoke > 0.5 ? min(u_trail, state.w * u_life) : u_trail) / 15.0;
    float3 at = state.xyz;
    bool going = true;
    for (float done = 0.0; done < steps && going; done += 1.0)
    {
        at = carried(at, -dt);
        going = isFluid(at);
    }
    return float4(at, (going ? 1.0 : -1.0) * (length(flowAt(at).xyz) + 1e-30));
}
