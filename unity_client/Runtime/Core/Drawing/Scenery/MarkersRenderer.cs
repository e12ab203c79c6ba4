using System;
using System.Numerics;

namespace Vrflow.Core
{
    sealed class MarkersRenderer : IRenderer
    {
        readonly Kit kit;
        readonly MarkersLayer layer;
        readonly IMesh mesh;
        readonly IMaterial material;
        readonly Quads streaks = new Quads();
        readonly Painter labels;

        public MarkersRenderer(Stage stage, MarkersLayer layer, int order)
        {
            (kit, this.layer, mesh) = (stage.Kit, layer, stage.Kit.Mesh());
            (material, labels) = (kit.Material("Marks", order), new Painter(kit, Order.Labels));
        }

        public void Draw()
        {
            Mark[] marks = layer.Marks;
            if (marks.Length == 0) return;
            if (labels.Begin(marks))
            {
                streaks.Count = 0;
                foreach (Mark mark in marks)
                {
                    if (mark.Arrow is Vector3 arrow) AddArrow(mark, arrow);
                    streaks.AddSprite(mark.Position, mark.Position, mark.Color, mark.Size);
                    labels.Label(mark.Position, mark.Size, mark.Label);
                }
                streaks.WriteTo(mesh);
            }
            kit.Draw(mesh, material);
            labels.Draw(Matrix4x4.Identity);
        }

        /// <summary>Four barbs make a head from any side.</summary>
        void AddArrow(Mark mark, Vector3 arrow)
        {
            Rigid tip = Rigid.Facing(mark.Position + arrow, arrow);
            float width = 0.3f * mark.Size, barb = Math.Min(1.2f * mark.Size, 0.4f * arrow.Length());
            streaks.AddSprite(mark.Position, tip.Position, mark.Color, width);
            for (int i = 0; i < 4; i++)
                streaks.AddSprite(tip.Place(barb * new Vector3((i & 1) - 0.5f, (i >> 1) - 0.5f, 1.2f)), tip.Position,
                    mark.Color, width);
        }
    }
}
