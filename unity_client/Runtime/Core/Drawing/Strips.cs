using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Quads that a shader places by their index. A vertex is only (0 or 1 along, -1 or 1 across, index), since a
    /// headset reads every one of them for each picture.
    /// </summary>
    static class Strips
    {
        /// <summary>So many strips of `length` quads each. The quads of a strip share their vertices.</summary>
        public static void Write(IMesh mesh, int count, int length = 1)
        {
            var vertices = new Vector3[2 * (length + 1) * count];
            var triangles = new int[6 * length * count];
            for (int strip = 0, at = 0; strip < count; strip++)
                for (int point = 0; point <= length; point++, at += 2)
                {
                    int within = Math.Min(point, length - 1), quad = length * strip + within;
                    if (point < length) Quads.Join(triangles, quad, at);
                    ref Vector3 left = ref vertices[at], right = ref vertices[at + 1];
                    (left.X, left.Y, left.Z) = (point - within, -1, quad);
                    (right.X, right.Y, right.Z) = (point - within, 1, quad);
                }
            mesh.Write(vertices, vertices.Length, triangles, triangles.Length);
        }
    }
}
