#ifdef FRAGMENT
void main() { gl_FragColor = shade(received()); }
#else
attribute vec3 a_corner;

void main() { send(place(a_corner)); }
#endif
