using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A mesh with a finish: once where it is, or once on each of its mounts.</summary>
    sealed class SurfaceRenderer : IRenderer
    {
        // Values of Unity's BlendMode.
        const float Zero = 0, One = 1, SourceAlpha = 5, OneMinusSourceAlpha = 10;

        /// <summary>A material keeps one set of values for a picture, so each place has its own.</summary>
        sealed class Copy
        {
            public IMaterial Material;
            public int Light, Data = -1;
            public Vector4 Mount = new Vector4(float.NaN), Turn;
        }

        readonly Stage stage;
        readonly MeshLayer layer;
        readonly IMesh mesh;
        readonly ColumnTexture values = new ColumnTexture();
        readonly List<Copy> copies = new List<Copy>(8);
        readonly int order;

        public SurfaceRenderer(Stage stage, MeshLayer layer, int order)
        {
            (this.stage, this.layer, mesh) = (stage, layer, stage.Kit.Mesh());
            this.order = layer.Color.W < 1 ? order : Order.Solids;
            MeshRenderer.Write(mesh, layer.Surface, layer.SeamPlaces);
        }

        public void Draw()
        {
            int drawn = 0;
            if (layer.Mount == "") Draw(drawn, new ShownMount { Stretch = 1 });
            else if (stage.Scene.Motion != null)
                foreach (ShownMount mount in stage.Scene.Motion.Mounts)
                    if (mount.Name == layer.Mount) Draw(drawn++, mount);
        }

        void Draw(int index, in ShownMount mount)
        {
            if (index == copies.Count) copies.Add(new Copy { Material = NewMaterial() });
            Copy copy = copies[index];
            var place = new Vector4(mount.Position, mount.Stretch);
            var turn = new Vector4(mount.Yaw, mount.Pitch, 0, 0);
            if (place != copy.Mount || turn != copy.Turn)
            {
                copy.Material.Set("u_mount", copy.Mount = place);
                copy.Material.Set("u_turn", copy.Turn = turn);
            }
            if (copy.Data != layer.Data.Version) BindCoats(copy.Material);
            copy.Data = layer.Data.Version;
            stage.Lighting.Bind(copy.Material, ref copy.Light);
            stage.Kit.Draw(mesh, copy.Material);
        }

        IMaterial NewMaterial()
        {
            IMaterial material = stage.Kit.Material("Surface", order);
            Finish finish = layer.Finish;
            bool opaque = order == Order.Solids;
            material.Set("_Source", opaque ? One : SourceAlpha);
            material.Set("_Destination", opaque ? Zero : OneMinusSourceAlpha);
            material.Set("u_color", layer.Color);
            material.Set(
                "u_finish",
                new Vector4((float)finish.Metal, (float)finish.Gloss, (float)finish.Grain, (float)finish.Glow));
            material.Set("u_wet", finish.Wet);
            material.Set("u_gel", finish.Gel);
            return material;
        }

        void BindCoats(IMaterial material)
        {
            values.Bind(stage.Kit, material, layer.Data);
            stage.Kit.SetScale(material, layer.ShownScale);
            Vector4 ice = new Vector4(Start("frost"), Start("snow"), Start("rime"), Start("glaze"));
            float wet = Start("wet"), gel = Start("gel");
            bool coated = ice != -Vector4.One || Math.Max(wet, gel) >= 0;
            material.Set("_Ice", ice);
            material.Set("_Fluid", new Vector4(wet, gel, coated ? 1 : 0, 0));
        }

        float Start(string column) => layer.Data.Current?.Start(column) ?? -1;
    }
}
