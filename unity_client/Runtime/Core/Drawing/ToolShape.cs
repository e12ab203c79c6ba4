using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A wand or a nozzle.</summary>
    sealed class ToolShape
    {
        const int Sides = 16;
        const float UnknownLength = 0.3f;

        // Each ring is a share of the length back from the tip, and a radius in metres.
        static readonly float[] Wand =
            { 0, 0, 0.01f, 0.004f, 0.04f, 0.004f, 0.05f, 0.002f, 0.6f, 0.003f, 0.62f, 0.008f, 1.2f, 0.009f, 1.22f, 0 };
        static readonly float[] Nozzle =
            { 0.03f, 0, 0, 0.02f, 0.01f, 0.027f, 0.2f, 0.022f, 0.24f, 0.012f, 0.7f, 0.012f, 0.74f, 0.021f, 1.15f,
                0.021f, 1.17f, 0 };
        static readonly Vector4 UnknownColor = Colors.Rgba(0xffd040ff);

        readonly Kit kit;
        readonly IMesh mesh;
        readonly IMaterial material;
        float[] profile;

        public ToolShape(Kit kit) => (this.kit, mesh, material) = (kit, kit.Mesh(), kit.Material("Mesh", Order.Solids));

        /// <summary>`tool` is null for a spectator, whose scene lists no pointers. `size` is its holder's.</summary>
        public void Draw(Control tool, Vector3 tip, Vector3 direction, float size)
        {
            float[] wanted = tool?.Shape == PointerShape.Wand ? Wand : Nozzle;
            if (wanted != profile) MeshRenderer.Write(mesh, Lathe(profile = wanted));
            kit.SetScale(material, null);
            material.Set("_Columns", kit.Blank);
            material.Set("u_table", Vector4.One);
            material.Set("_Items", -Vector4.UnitY);
            material.Set("u_color", tool?.Color ?? UnknownColor);
            float stretch = Math.Max(tool?.Length ?? UnknownLength, 0.05f) / UnknownLength;
            var scale = Matrix4x4.CreateScale(size, size, size * stretch);
            kit.Draw(mesh, material, scale * Rigid.Facing(tip, direction).Matrix);
        }

        static Surface Lathe(float[] rings)
        {
            var points = new Vector3[rings.Length / 2 * Sides];
            var triangles = new int[6 * (points.Length - Sides)];
            for (int i = 0; i < points.Length; i++)
            {
                float angle = 2 * MathF.PI * i / Sides, back = rings[i / Sides * 2], radius = rings[i / Sides * 2 + 1];
                points[i] = new Vector3(radius * MathF.Cos(angle), radius * MathF.Sin(angle), back * UnknownLength);
                int next = i - i % Sides + (i + 1) % Sides;
                if (6 * i < triangles.Length)
                    new[] { i, next, i + Sides, i + Sides, next, next + Sides }.CopyTo(triangles, 6 * i);
            }
            return new Surface(points, triangles);
        }
    }
}
