using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>The colour bars of the layers that have no panel of their own.</summary>
    sealed class Legend
    {
        const int Pieces = 48;
        static readonly Panel Place = new Panel(PanelCorner.BottomLeft, new Vector3(1.0f, 1.05f, -0.55f), 0.4f);

        readonly Stage stage;
        readonly Painter painter;

        public Legend(Stage stage) => (this.stage, painter) = (stage, new Painter(stage.Kit));

        public void Draw()
        {
            int shown = 0;
            foreach (Layer layer in stage.Scene.Layers)
                if (ScaleOf(layer) is Scale scale) shown = 31 * shown + scale.GetHashCode() | 1;
            if (shown == 0) return;
            if (painter.Begin(this, shown))
            {
                painter.BeginPanel(Place.Width, "");
                foreach (Layer layer in stage.Scene.Layers)
                    if (ScaleOf(layer) is Scale scale) PaintBar(painter, scale);
                painter.EndPanel();
            }
            painter.Show(stage.Presenter.Layout, Place);
        }

        public static void PaintBar(Painter painter, Scale scale)
        {
            const float small = 0.8f * Painter.Em, height = 0.6f * Painter.Em, left = Painter.Margin;
            float width = painter.Inner, top = painter.Y + small / 3, under = top + height + 0.8f * small;
            for (int i = 0; i < Pieces; i++)
                painter.Box(
                    left + width * i / Pieces, top, width / Pieces, height, ColorAt(scale, i), ColorAt(scale, i + 1));
            Letters text = painter.Letters;
            float span = scale.High - scale.Low;
            painter.Text(text.Clear().AddBrief(scale.Low, span), left, under, Palette.Faint, 0, small, 0.17f * width);
            painter.Text(
                text.Clear().AddBrief(scale.High, span), left + width, under, Palette.Faint, 1, small, 0.17f * width);
            text.Clear().Add(scale.Label).Add(scale.Units == "" ? "" : ", ").Add(scale.Units);
            painter.Text(text, left + width / 2, under, Palette.Text, 0.5f, small, 0.62f * width);
            painter.Y = under + 0.6f * small;
        }

        static Vector4 ColorAt(Scale scale, int piece)
        {
            float place = (scale.Stops.Length - 1f) * piece / Pieces;
            int below = Math.Min((int)place, scale.Stops.Length - 2);
            return Vector4.Lerp(scale.Stops[below], scale.Stops[below + 1], place - below);
        }

        Scale ScaleOf(Layer layer)
        {
            Scale scale = layer switch
            {
                SliceLayer slice when slice.Panel == null => slice.Shown.Scale,
                MeshLayer mesh => mesh.ShownScale,
                ParticlesLayer particles => particles.ShownScale,
                TracersLayer tracers => tracers.Scale,
                VorticesLayer vortices => vortices.Scale,
                _ => null,
            };
            return !stage.Presenter.Shows(layer) || scale?.Label == "" ? null : scale;
        }
    }
}
