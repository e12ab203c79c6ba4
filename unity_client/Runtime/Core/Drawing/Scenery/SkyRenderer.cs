using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>The sky, and the snow and rain that fall from it. Both travel with the head.</summary>
    sealed class SkyRenderer : IRenderer
    {
        // Fall.hlsl counts on these.
        const int MostFlakes = 6000;
        const float Box = 12, Period = 120;

        static readonly int[] Faces =
        {
            0, 1, 2, 2, 1, 3, 4, 6, 5, 5, 6, 7, 0, 4, 1, 1, 4, 5, 2, 3, 6, 6, 3, 7, 0, 2, 4, 4, 2, 6, 1, 5, 3, 3, 5, 7,
        };

        readonly Stage stage;
        readonly SkyLayer layer;
        readonly IMesh cube, flakes;
        readonly IMaterial sky, fall;
        Vector3 drift;
        int skyLight, fallLight;

        public SkyRenderer(Stage stage, SkyLayer layer, int order)
        {
            Kit kit = stage.Kit;
            (this.stage, this.layer, cube, flakes) = (stage, layer, kit.Mesh(), kit.Mesh());
            (sky, fall) = (kit.Material("Sky", Order.Sky), kit.Material("Fall", order));
            var corners = new Vector3[8];
            for (int i = 0; i < corners.Length; i++)
                corners[i] = 2 * new Vector3(i & 1, i >> 1 & 1, i >> 2) - Vector3.One;
            cube.Write(corners, corners.Length, Faces, Faces.Length);
            Strips.Write(flakes, MostFlakes);
        }

        public void Draw()
        {
            if (!(layer.Outdoors is OutdoorsUpdate outdoors)) return;
            var head = new Vector4(stage.Presenter.Layout.Head.Position, 0);
            stage.Lighting.Bind(sky, ref skyLight);
            sky.Set("u_head", head);
            stage.Kit.Draw(cube, sky);

            if (outdoors.Snow + outdoors.Rain == 0) return;
            drift += (float)stage.Scene.Elapsed * outdoors.Wind;
            drift = new Vector3(drift.X % Box, drift.Y % Box, drift.Z % Box);
            stage.Lighting.Bind(fall, ref fallLight);
            fall.Set("u_head", head);
            fall.Set("u_amounts", new Vector4((float)outdoors.Snow, (float)outdoors.Rain, 0, 0));
            fall.Set("u_wind", new Vector4(outdoors.Wind, 0));
            fall.Set("u_drift", new Vector4(drift, 0));
            fall.Set("u_seconds", (float)(stage.Scene.Wall % Period));
            fall.Set("_Count", MostFlakes * (float)Math.Min(outdoors.Snow + outdoors.Rain, 1));
            stage.Kit.Draw(flakes, fall);
        }
    }
}
