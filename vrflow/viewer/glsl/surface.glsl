varying vec4 v_ice;
varying vec4 v_more;

#ifdef FRAGMENT
void main() { gl_FragColor = shade(received(), v_ice, v_more, COATS == 1); }
#else
attribute vec3 a_position;
attribute vec3 a_normal;
attribute vec2 a_seams;
attribute vec4 a_ice;
attribute vec3 a_others;  // wet, gel and value

void main()
{
    send(place(a_position, a_normal, a_others.z));
    v_ice = a_ice;
    v_more = vec4(a_others.xy, a_seams);
}
#endif
