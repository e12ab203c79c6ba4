// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec4 u_units;
uniform vec2 u_metres;
uniform vec3 u_shift;
uniform float u_steps;
uniform float u_dt;
uniform float u_life;
uniform float u_source;
uniform vec4 u_tips;
uniform vec2 u_spread;
uniform sampler2D u_states;
uniform sampler2D u_seeds;
uniform sampler2D u_pair;

vec4 compute(vec2 uv)
{
    vec4 state = vrfTexel(u_states, uv);
    vec2 seed = vrfTexel(u_seeds, uv).xy;
    vec3 random = fract((vec3(127.0, 59.0, 181.0) * seed.x) + (vec3(71.0, 149.0, 103.0) * seed.y));
    int _953 = int(u_steps) - 1;
    for (int left = _953; left >= 0; left--)
    {
        random = fract(random + u_shift);
        vec2 start = random.xy;
        if (u_source < 1.5)
        {
            vec2 tip = mix(u_tips.xy, u_tips.zw, vec2((float(left) + random.z) / u_steps)) + ((random.xy - vec2(0.5)) * u_spread);
            start = vrfAdvect(u_pair, tip, u_units, u_metres, random.z * u_dt);
        }
        state = vrfTracer(u_pair, state, u_units, u_metres, u_dt, u_life, start, u_source);
    }
    return state;
}
