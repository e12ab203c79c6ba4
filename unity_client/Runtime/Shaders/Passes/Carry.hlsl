// Generated from shaders/ by `python -m generate`. Do not edit.
// Moves every tracer along the flow, in `u_steps` steps of `u_dt`, and starts again those whose time is up.
#include "../Tracers.hlsl"

uniform float u_steps;
uniform float u_dt;
uniform float3 u_shift; // new random numbers from 0 to 1 for each picture
uniform float2 u_gather; // the layer's `gather` and `level`
uniform float4 u_tip; // the place of the smoke's tip, and 1 while it is on
uniform float3 u_last_tip; // in the last picture
uniform float3 u_spread; // the smoke's width, as a share of the grid along each axis

// Any run of tracers, such as those that start together, is spread evenly.
float3 scattered(float tracer)
{
    float2 parts = vrfDivide(tracer, 1024.0);
    return frac(frac(parts.y * float3(0.8191725, 0.6710436, 0.5497005)) + parts.x * float3(0.8327, 0.1486, 0.8933) + u_shift);
}

bool isStirred(float3 at)
{
    float3 cell = floor(at * u_shape);
    float3 curl = curlOf(slopeAt(cell, float3(1.0, 0.0, 0.0)).xyz, slopeAt(cell, float3(0.0, 1.0, 0.0)).xyz,
        slopeAt(cell, float3(0.0, 0.0, 1.0)).xyz);
    return length(curl) > u_gather.y;
}

// It tries a few places. If none will do, it waits unseen for the next picture.
float4 startedAnywhere(float3 random, float age, bool gathers)
{
    float4 state = float4(random, age - 2.0);
    for (int tries = 0; tries < 8 && state.w < 0.0; tries++)
    {
        state.xyz = frac(state.xyz + float3(0.4142136, 0.7320508, 0.2360680));
        if (isFluid(state.xyz) && (!gathers || isStirred(state.xyz)))
            state.w = age;
    }
    return state;
}

// Smoke leaves the tip all through the time since the last picture, or it would come in puffs.
float4 startedAtTip(float3 random, float age)
{
    float since = age * u_life;
    float3 tip = lerp(u_tip.xyz, u_last_tip, saturate(since / max(u_steps * u_dt, 1e-30)));
    // Scrambled, or so even a spread would show as beads.
    float3 jitter = frac(random * (37.0 + 61.0 * random.yzx)) - 0.5;
    float3 at = carried(tip + jitter * u_spread, since);
    return float4(at, u_tip.w > 0.5 && isFluid(at) ? age : age - 2.0);
}

float4 compute(float2 uv)
{
    float tracer = vrfIndex(uv, u_states_rows);
    float4 state = stateOf(tracer);
    if (tracer >= u_count)
        return state;
    bool drawn = state.w >= 0.0;
    float age = drawn ? state.w : state.w + 2.0;
    // Unseen smoke keeps its turn.
    if (drawn || u_smoke > 0.5)
        age += u_steps * u_dt / u_life;
    bool gathers = frac(0.618034 * vrfDivide(tracer, 1597.0).y) < u_gather.x;
    // Coming back in at the far side keeps the inlet as well seeded as the rest.
    bool wraps = u_smoke < 0.5 && !gathers;
    float3 at = state.xyz;
    bool going = drawn;
    for (float done = 0.0; done < u_steps && going; done += 1.0)
    {
        at = carried(at, u_dt);
        at = wraps ? frac(at) : at;
        going = isFluid(at);
    }
    if (going && age < 1.0)
        return float4(at, age);
    if (u_smoke > 0.5)
        return age < 1.0 ? float4(at, age - 2.0) : startedAtTip(scattered(tracer), frac(age));
    return startedAnywhere(scattered(tracer), drawn && age < 1.0 ? 0.0 : frac(age), gathers);
}
