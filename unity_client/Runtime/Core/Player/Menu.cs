using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>The panel that the user points at: its place, its ray, and presses and drags.</summary>
    sealed class Menu
    {
        const double SetInterval = 0.05;
        const float BeamWidth = 0.002f, DotSize = 0.009f;
        static readonly Vector3 Ahead = new Vector3(0, 1.35f, -0.9f), Beside = new Vector3(-1.0f, 1.15f, -0.45f);

        readonly Presenter presenter;
        readonly Pages pages;
        readonly Painter painter;
        readonly IMesh beamMesh;
        readonly IMaterial beamMaterial;
        readonly Quads streaks = new Quads(2);
        Vector3? summoned;
        Panel panel;
        Form shown;
        Sheet sheet;
        Widget hovered, dragging;
        double dragged = double.NaN, sentValue, sentAt;
        bool wasPressed, ownsPress;

        public Menu(Presenter presenter, Login login, Travel travel)
        {
            Kit kit = presenter.Kit;
            (this.presenter, pages) = (presenter, new Pages(presenter, login, travel));
            painter = new Painter(kit, Order.Menu);
            (beamMesh, beamMaterial) = (kit.Mesh(), kit.Material("Marks", Order.Beam));
        }

        public Control Tool => pages.Tool;

        public bool ShowsLink => pages.ShowsLink;

        public void NextTool() => pages.NextTool();

        /// <summary>`head` is in the tracking space. In a headset, the menu opens in front of it.</summary>
        public void Toggle(in Rigid head)
        {
            summoned = Rigid.Level(head.Position, head.Forward).Place(new Vector3(0, -0.25f, -0.8f));
            pages.Toggle();
        }

        /// <summary>A widget of the page that is shown, or null.</summary>
        public Widget Find(string label) => shown?.Find(label);

        /// <summary>The point of the scene that is `share` of the way along such a widget.</summary>
        public Vector3 Locate(Widget widget, float share)
        {
            float x = widget.X + share * widget.Width, y = widget.Y + Form.RowHeight / 2;
            return sheet.Corner + x / shown.Width * sheet.Across + y / painter.Y * sheet.Up;
        }

        /// <summary>True if the menu takes the pointer, which the tool then may not.</summary>
        public bool Point(Beam? pointer, bool pressed)
        {
            pages.Update();
            Vector2 uv = default;
            float distance = shown != null && pointer is Beam ray ? ray.Cast(sheet, out uv) : float.PositiveInfinity;
            bool over = !float.IsInfinity(distance), began = pressed && !wasPressed;
            // A press belongs to where it began, so that spray which sweeps across the menu presses nothing.
            if (began) ownsPress = over;
            wasPressed = pressed;
            bool takes = pressed ? ownsPress : over;

            float x = uv.X * (shown?.Width ?? 0);
            hovered = dragging ?? (takes && over ? shown.At(x, uv.Y * painter.Y) : null);
            if (began && hovered?.Usable == true && pages.Answers(shown))
            {
                if (hovered.IsSlider) (dragging, sentValue) = (hovered, double.NaN);
                else pages.Click(hovered);
            }
            if (dragging != null) Drag(pointer != null && pressed ? x : float.NaN, pressed);

            streaks.Count = 0;
            if (presenter.Layout.Immersive && pointer is Beam beam && (takes || shown != null && Tool == null))
            {
                float size = presenter.Layout.Size;
                Vector3 end = beam.At(over ? distance : 0.4f * size);
                streaks.AddSprite(beam.Origin, end, Palette.Text * new Vector4(1, 1, 1, 0.6f), size * BeamWidth);
                streaks.AddSprite(end, end, Palette.Text, size * DotSize);
            }
            return takes;
        }

        public void Draw()
        {
            shown = pages.Form;
            if (shown == null) return;
            Vector3 position = pages.ShowsLink && presenter.Client.Scene == null
                ? Ahead
                : summoned ?? (pages.ShowsLink ? Ahead : Beside);
            if (panel?.Position != position || panel.Width != shown.Width)
                panel = new Panel(PanelCorner.BottomLeft, position, shown.Width);
            if (painter.Begin(shown, shown.Signature(hovered, dragged))) shown.Paint(painter, hovered, dragged);
            Matrix4x4 matrix = painter.Show(presenter.Layout, panel);
            sheet = new Sheet(
                matrix.Translation,
                Vector3.TransformNormal(shown.Width * Vector3.UnitX, matrix),
                Vector3.TransformNormal(-painter.Y * Vector3.UnitY, matrix));
            if (streaks.Count == 0) return;
            streaks.WriteTo(beamMesh);
            beamMaterial.Set("_Pull", Order.Pull(Order.Beam));
            presenter.Kit.Draw(beamMesh, beamMaterial);
        }

        void Drag(float x, bool pressed)
        {
            Control slider = dragging.Control;
            if (float.IsFinite(x))
                dragged = slider.Snap(slider.Low + (slider.High - slider.Low) * (x - dragging.X) / dragging.Width);
            double now = ServerClock.Local;
            if (!dragged.Equals(sentValue) && slider.Enabled && (!pressed || now - sentAt >= SetInterval))
            {
                presenter.Client.Set(slider.Id, dragged);
                (sentValue, sentAt) = (dragged, now);
            }
            if (!pressed) (dragging, dragged) = (null, double.NaN);
        }
    }
}
