#ifdef FRAGMENT
void main() { gl_FragColor = shade(received()); }
#else
attribute vec3 a_quad;  // its index, and which corner

void main() { send(place(a_quad.x, a_quad.yz)); }
#endif
