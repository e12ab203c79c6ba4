// Generated from shaders/ by `python -m generate`. Do not edit.
// The light of an `outdoors` update, for the passes that include this. All of it is worked out in the scene's axes.
// Colours come and go in sRGB. In between they are squared, which is near enough to linear and far cheaper.
uniform float4 u_zenith; // and the share of clouds
uniform float4 u_horizon; // and the visibility
uniform float3 u_sun; // of unit length
uniform float3 u_sunlight;
uniform float4 u_lamp; // its position and its reach
uniform float4 u_lamp_axis; // of unit length, and the cosine of its angle
uniform float3 u_lamp_color; // 0 with no lamp
uniform float u_seconds; // of wall time, from 0 to 120 and round again

float3 toEyeInScene(float3 position)
{
    float3 span = toEye(toWorld(float4(position, 1.0)));
    float3 x = toWorld(float4(1.0, 0.0, 0.0, 0.0));
    float3 y = toWorld(float4(0.0, 1.0, 0.0, 0.0));
    float3 z = toWorld(float4(0.0, 0.0, 1.0, 0.0));
    return float3(dot(span, x), dot(span, y), dot(span, z)) / dot(x, x);
}

// From 0 to 1, for four pairs of whole numbers. It has no sine, which headsets get wrong for large arguments.
float4 scrambled(float4 x, float4 y)
{
    float4 a = 7.0 + 41.0 * frac(0.1307 * x);
    float4 b = 11.0 + 37.0 * frac(0.1709 * y);
    return frac(0.173 * a * b * (a + b));
}

// Smooth noise from -0.5 to 0.5 with a bump in each unit square, and its two slopes.
float3 bumps(float2 at)
{
    float2 cell = floor(at);
    float2 f = at - cell;
    float4 h = scrambled(cell.x + float4(0.0, 1.0, 0.0, 1.0), cell.y + float4(0.0, 0.0, 1.0, 1.0));
    float2 s = f * f * (3.0 - 2.0 * f);
    float2 rise = h.yz - h.x + (h.x - h.y - h.z + h.w) * s.yx;
    return float3(h.x + rise.x * s.x + (h.z - h.x) * s.y - 0.5, 6.0 * f * (1.0 - f) * rise);
}

// From the whole sky and the ground, on a surface whose normal has this y.
float3 skylight(float up)
{
    float3 horizon = u_horizon.rgb * u_horizon.rgb;
    return lerp(0.45 * horizon, 0.8 * horizon + 0.4 * u_zenith.rgb * u_zenith.rgb, 0.5 + 0.5 * up);
}

float3 lamplight(float3 position)
{
    float3 away = position - u_lamp.xyz;
    float squared = dot(away, away) + 1e-4;
    float beam = smoothstep(u_lamp_axis.w, 0.3 * u_lamp_axis.w + 0.7, dot(away, u_lamp_axis.xyz) * rsqrt(squared));
    return u_lamp_color * u_lamp_color * (1.3 * beam / (1.0 + squared / (u_lamp.w * u_lamp.w)));
}

// Where a direction meets the clouds.
float2 overhead(float3 direction)
{
    return 2.2 * direction.xz / (abs(direction.y) + 0.25);
}

// In sRGB. `billow` is noise at `overhead`.
float3 skyColor(float3 direction, float billow)
{
    float height = saturate(direction.y);
    float3 clear = lerp(u_zenith.rgb, u_horizon.rgb, (1.0 - height) * (1.0 - height) * (1.0 - height));
    float cloud = smoothstep(0.0, 0.45, billow + 1.3 * u_zenith.w - 0.55) * saturate(7.0 * height);
    return lerp(clear, u_horizon.rgb * (0.98 - 0.2 * u_zenith.w - 0.3 * billow), 0.85 * cloud);
}

// The sRGB colour of a drop or a flake, which scatters light from every side.
float3 litInAir(float3 color, float3 position)
{
    return color * sqrt(saturate(skylight(1.0) + 0.45 * u_sunlight * u_sunlight + lamplight(position)));
}
