using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A mesh of quads, which is rebuilt in the same memory.</summary>
    sealed class Quads
    {
        Vertex[] vertices = Array.Empty<Vertex>();
        int[] triangles = Array.Empty<int>();

        public Quads(int capacity = 64) => Reserve(capacity);

        public int Count { get; set; }

        public ref Vertex this[int index] => ref vertices[index];

        /// <summary>Returns the first of four vertices: bottom left, bottom right, top left and top right.</summary>
        public int Add()
        {
            if (4 * Count == vertices.Length) Reserve(2 * Count + 1);
            return 4 * Count++;
        }

        /// <summary>For a shader to place. `Uv` is (0 or 1 along, -1 or 1 across, value).</summary>
        public void AddSprite(Vector3 tail, Vector3 head, Vector4 color, float value)
        {
            for (int first = Add(), corner = 0; corner < 4; corner++)
            {
                ref Vertex vertex = ref vertices[first + corner];
                (vertex.Position, vertex.Normal, vertex.Color) = (tail, head, color);
                vertex.Uv = new Vector4(corner & 1, (corner & 2) - 1, value, 0);
            }
        }

        public void WriteTo(IMesh mesh) => mesh.Write(vertices, 4 * Count, triangles, 6 * Count);

        /// <summary>Writes a quad's two triangles, from four vertices in a row.</summary>
        public static void Join(int[] triangles, int quad, int first)
        {
            int at = 6 * quad;
            (triangles[at], triangles[at + 1], triangles[at + 2]) = (first, first + 1, first + 2);
            (triangles[at + 3], triangles[at + 4], triangles[at + 5]) = (first + 2, first + 1, first + 3);
        }

        void Reserve(int capacity)
        {
            Array.Resize(ref vertices, 4 * capacity);
            triangles = new int[6 * capacity];
            for (int quad = 0; quad < capacity; quad++) Join(triangles, quad, 4 * quad);
        }
    }
}
