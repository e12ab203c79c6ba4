using System;
using System.Numerics;

namespace Vrflow.Core
{
    sealed class SliceRenderer : IRenderer
    {
        const float StaleBrightness = 0.45f, TallestInPanel = 0.75f;

        readonly Stage stage;
        readonly SliceLayer layer;
        readonly IMesh mesh;
        readonly IMaterial material;
        readonly Painter frame;
        (SliceView View, Instant Own, Instant Minus) at;
        Sheet inPanel;

        public SliceRenderer(Stage stage, SliceLayer layer, int order)
        {
            (this.stage, this.layer, mesh) = (stage, layer, stage.Kit.Mesh());
            material = stage.Kit.Material("Slice", layer.Panel == null ? order : Order.InPanels);
            stage.Kit.WriteSprites(mesh, 1);
            if (layer.Panel != null) frame = new Painter(stage.Kit);
        }

        public void Draw()
        {
            SliceView view = layer.Shown;
            Pair pair, minus = null;
            if (view.Minus == null) pair = Fields(view, view.Stream, view.Stream.Now);
            else
            {
                // The truth trails the forecast, and is exact only at the time of its residual.
                if (at.View?.Stream != view.Stream || at.View.Minus != view.Minus)
                    at = (view, new Instant(view.Stream.Modes), new Instant(view.Minus.Modes));
                double t = view.Minus.Texture.Current?.Time ?? Math.Min(view.Stream.Time, view.Minus.Time);
                view.Stream.Timeline.At(t, at.Own);
                view.Minus.Timeline.At(t, at.Minus);
                (pair, minus) = (Fields(view, view.Stream, at.Own), Fields(view, view.Minus, at.Minus));
                if (minus == null) return;
            }
            if (pair == null) return;

            pair.Bind(material);
            material.Set("u_cells", pair.Cells);
            material.Set("u_minus", minus?.Texture ?? stage.Kit.Blank);
            material.Set("u_minus_units", minus?.Units ?? default);
            material.Set("u_minus_cells", minus?.Cells ?? default);
            bool stale = stage.Presenter.Client.State != LinkState.Live || IsStale(view.Stream) || IsStale(view.Minus);
            material.Set("u_look", new Vector4(layer.Opacity, 0, stale ? StaleBrightness : 1, 0));
            material.Set("_Quantity", (int)view.Quantity);
            stage.Kit.SetScale(material, view.Scale);
            if (frame == null)
            {
                Stage.SetSheet(material, view.Box.Sheet);
                stage.Kit.Draw(mesh, material);
                return;
            }
            if (frame.Begin(view)) Paint(view);
            Stage.SetSheet(material, inPanel);
            stage.Kit.Draw(mesh, material, frame.Show(stage.Presenter.Layout, layer.Panel));
        }

        // A stream with no sensors, such as a close-up, need never get a status.
        static bool IsStale(FlowStream stream) =>
            stream != null && stream.Stale && (stream.HasSensors || stream.Optional);

        Pair Fields(SliceView view, FlowStream stream, Instant instant)
        {
            int field = stream.IndexOf(view.FieldName);
            return view.Quantity == Quantity.Field
                ? stage.Fields.Get(stream, instant, field, field)
                : stage.Fields.Get(stream, instant, stream.U, stream.V);
        }

        void Paint(SliceView view)
        {
            frame.BeginPanel(layer.Panel.Width, layer.Label);
            Vector3 size = view.Stream.Size;
            size *= frame.Inner * Math.Min(1 / size.X, TallestInPanel / size.Y);
            frame.Y += size.Y;
            var corner = new Vector3((layer.Panel.Width - size.X) / 2, -frame.Y, 0);
            inPanel = new Sheet(corner, size.X * Vector3.UnitX, size.Y * Vector3.UnitY);
            if (view.Scale.Label != "") Legend.PaintBar(frame, view.Scale);
            frame.EndPanel();
        }
    }
}
