using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Turns a headset and controllers, or a mouse and keys, into a place in the scene, a held tool and a menu.
    /// </summary>
    public sealed class Player
    {
        const float DeadZone = 0.2f, FarthestSeen = 1000;

        readonly Presenter presenter;
        readonly Menu menu;
        readonly Travel travel = new Travel();
        readonly FlatCamera camera = new FlatCamera();
        readonly MouseAim aim = new MouseAim();
        readonly CutDrag cutDrag = new CutDrag();
        Viewpoint viewpoint;
        Senses last;
        bool pulled;

        public Player(Presenter presenter, Login login) =>
            (this.presenter, menu) = (presenter, new Menu(presenter, login, travel));

        /// <summary>The tracking space or, with no headset, the camera: left-handed, relative to the anchor.</summary>
        public Rigid Origin { get; private set; } = Rigid.Identity;

        /// <summary>The scale of `Origin`. It is under 1 while the user has enlarged the world.</summary>
        public float Size => presenter.Layout.Size;

        /// <summary>In world units: a camera's clipping planes do not follow its transform's scale.</summary>
        public float NearClip => PanelLayout.RigNearClip * Size * presenter.Anchor.Scale;

        public float FarClip => FarthestSeen * presenter.Anchor.Scale;

        /// <summary>A flat screen's, vertically and in degrees.</summary>
        public float FieldOfView => camera.FieldOfView;

        public Vector4 Background => (viewpoint ?? Viewpoint.Lobby).Background;

        /// <summary>Which controller holds the tool, and so which should rumble.</summary>
        public bool LeftHanded { get; private set; }

        /// <summary>Call it for each picture, between `Client.Update` and `Presenter.Draw`.</summary>
        public void Update(in Senses senses, float seconds)
        {
            Enter(presenter.Client.Scene?.Viewpoint ?? Viewpoint.Lobby);
            presenter.Menu = menu;
            presenter.Layout.Immersive = senses.Headset;
            if (senses.Headset) UseControllers(senses, Math.Min(seconds, 0.1f));
            else UseMouse(senses);
            last = senses;
        }

        /// <summary>Takes the menu away, until the next `Update`.</summary>
        public void Leave() => (presenter.Menu, presenter.Layout.Size) = (null, 1);

        void Enter(Viewpoint view)
        {
            if (view == viewpoint) return;
            bool elsewhere =
                (view.Eye, view.Target, view.Stand) != (viewpoint?.Eye, viewpoint?.Target, viewpoint?.Stand);
            viewpoint = view;
            travel.Enter(view, elsewhere);
            aim.Reset(view);
            if (elsewhere) camera.Reset(view);
        }

        void UseControllers(in Senses senses, float seconds)
        {
            Rigid head = senses.Head.Mirrored;
            bool grasping = Move(senses, head, seconds);
            PanelLayout layout = presenter.Layout;
            (Origin, layout.Feet, layout.Head, layout.Size) =
                (travel.Feet.Mirrored, travel.Feet, travel.Place(head), travel.Size);

            // The tool goes to whichever hand last pulled its trigger alone.
            if (Math.Abs(senses.Left.Trigger - senses.Right.Trigger) > 0.4f
                && Math.Min(senses.Left.Trigger, senses.Right.Trigger) < 0.1f)
                LeftHanded = senses.Left.Trigger > senses.Right.Trigger;
            if (senses.Left.Lower && !last.Left.Lower || senses.Right.Lower && !last.Right.Lower) menu.NextTool();
            if (senses.Left.Upper && !last.Left.Upper || senses.Right.Upper && !last.Right.Upper) menu.Toggle(head);

            Controller hand = LeftHanded ? senses.Left : senses.Right;
            Rigid pose = travel.Place(hand.Aim.Mirrored);
            Beam? beam = hand.Tracked && !grasping ? new Beam(pose.Position, pose.Forward) : (Beam?)null;
            // A finger that trembles at the threshold must not press a key twice.
            pulled = hand.Trigger > (pulled ? 0.3f : 0.5f);
            if (menu.Point(beam, pulled) || beam == null || menu.Tool == null) return;
            presenter.HoldInHand(menu.Tool, beam.Value.At(travel.Size * menu.Tool.Length), pose.Forward, hand.Trigger);
        }

        /// <summary>True while both hands hold the world.</summary>
        bool Move(in Senses senses, in Rigid head, float seconds)
        {
            Rigid? ridden = presenter.Ride;
            travel.Begin(head, ridden);
            Vector2 walk = senses.Left.Stick.Length() > DeadZone ? senses.Left.Stick : default;
            Vector2 right = senses.Right.Stick;
            // A thumb that pushes sideways to turn must not climb as well.
            float climb = Math.Abs(right.Y) > Math.Max(DeadZone, Math.Abs(right.X)) ? right.Y : 0;
            var wish = new Vector3(walk.X, climb, walk.Y);
            if (ridden == null) travel.Walk(wish, seconds);
            else presenter.Grip.Drive(travel.Place(head).Heading(wish));
            travel.Turn(right.X);
            return travel.Grasp(
                senses.Left.Grips && senses.Right.Grips,
                senses.Left.Aim.Mirrored.Position, senses.Right.Aim.Mirrored.Position);
        }

        void UseMouse(in Senses senses)
        {
            bool onScreen = Math.Abs(senses.Cursor.X) <= 1 && Math.Abs(senses.Cursor.Y) <= 1;
            int notches = onScreen ? Math.Sign(senses.Wheel) : 0;
            bool wheelMovesTool = menu.Tool?.Standoffs != null && !senses.ControlKey;
            if (wheelMovesTool && notches != 0) aim.Scroll(menu.Tool, notches);
            Look(senses, wheelMovesTool ? 0 : notches);
            if (senses.MiddleButton && !last.MiddleButton) menu.Toggle(camera.Pose);
            if (senses.MuteKey && !last.MuteKey) presenter.Feedback.Muted = !presenter.Feedback.Muted;

            Scene scene = presenter.Client.Scene;
            Beam ray = presenter.Layout.Through(senses.Cursor);
            Control tool = menu.Point(onScreen ? ray : (Beam?)null, senses.LeftButton) || !onScreen ? null : menu.Tool;
            cutDrag.Update(
                scene?.CutOf(tool), presenter.Layout, senses.Cursor * new Vector2(senses.Aspect, 1), senses.LeftButton);
            if (tool == null) return;
            Beam held = aim.Hold(scene, tool, ray, camera);
            presenter.Grip.Hold(tool, held.Origin, held.Direction, senses.LeftButton ? 1 : 0);
        }

        void Look(in Senses senses, int notches)
        {
            Rigid? ridden = presenter.Ride;
            if (senses.ViewKey && !last.ViewKey) camera.SwitchView();
            Vector2 drag = senses.RightButton && last.RightButton ? senses.Cursor - last.Cursor : default;
            camera.Update(ridden, drag, notches);
            if (ridden != null) presenter.Grip.Drive(camera.Pose.Heading(senses.Keys));
            PanelLayout layout = presenter.Layout;
            (Origin, layout.Head, layout.Size, layout.Aspect) = (camera.Pose.Mirrored, camera.Pose, 1, senses.Aspect);
            (layout.FieldOfView, layout.NearClip) = (camera.FieldOfView, PanelLayout.RigNearClip);
        }
    }
}
