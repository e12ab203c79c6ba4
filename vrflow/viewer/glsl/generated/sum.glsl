// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_local_rows;
uniform float u_weights_rows;
uniform float u_bricks_rows;
uniform float u_mask_rows;
uniform vec3 u_sides;
uniform float u_values;
uniform vec3 u_fields;
uniform float u_last;
uniform sampler2D u_mask;
uniform sampler2D u_bricks;
uniform sampler2D u_weights;
uniform sampler2D u_local;

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

float numberOf(vec3 cell, vec3 shape)
{
    return cell.x + (shape.x * (cell.y + (shape.y * cell.z)));
}

vec3 nearestHalves(vec3 values)
{
    vec3 grain = exp2(floor(log2(max(abs(values), vec3(6.1036e-05)))) - vec3(10.0));
    return floor((values / grain) + vec3(0.5)) * grain;
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    float fluid = (cell.z < u_shape.z) ? step(0.5, vrfItem(u_mask, u_mask_rows, numberOf(cell, u_shape)).x) : 0.0;
    vec3 brick = floor((cell + vec3(0.5)) / u_sides);
    vec2 groups = vrfItem(u_bricks, u_bricks_rows, numberOf(brick, ceil((u_shape - vec3(0.5)) / u_sides))).xy * fluid;
    vec3 within = vec3(numberOf(cell - (brick * u_sides), u_sides)) + (((u_fields * u_sides.x) * u_sides.y) * u_sides.z);
    vec3 total = vec3(0.0);
    for (float group = groups.x; group < (groups.x + groups.y); group += 1.0)
    {
        vec4 weights = vrfItem(u_weights, u_weights_rows, group);
        vec3 items = vec3(group * u_values) + within;
        total.x += dot(weights, vrfItem(u_local, u_local_rows, items.x));
        if (u_fields.y >= 0.0)
        {
            total.y += dot(weights, vrfItem(u_local, u_local_rows, items.y));
        }
        if (u_fields.z >= 0.0)
        {
            total.z += dot(weights, vrfItem(u_local, u_local_rows, items.z));
        }
    }
    vec3 _801 = nearestHalves(total);
    bvec3 _803 = bvec3(u_last > 0.5);
    return vec4(vec3(_803.x ? _801.x : total.x, _803.y ? _801.y : total.y, _803.z ? _801.z : total.z), fluid);
}
