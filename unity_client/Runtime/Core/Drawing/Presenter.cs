using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Shows a client's scene and state through an engine's graphics.</summary>
    public sealed class Presenter : IDisposable
    {
        static readonly Mosaic OneCell = new Mosaic(new Shape(1, 1, 1));

        public readonly Client Client;
        public readonly Anchor Anchor = new Anchor();
        public readonly Grip Grip = new Grip();
        public readonly Feedback Feedback = new Feedback();
        public readonly PanelLayout Layout = new PanelLayout();

        internal readonly Kit Kit;

        readonly Notices notices;
        Scene scene;
        Stage stage;

        public Presenter(Client client, IGraphics graphics)
        {
            (Client, Kit) = (client, new Kit(graphics, Anchor));
            notices = new Notices(this);
        }

        public bool ShowLayers { get; set; } = true;
        public bool ShowNotices { get; set; } = true;

        /// <summary>The ids of layers that are not drawn, such as a sky where the app has its own.</summary>
        public string[] SkippedLayers { get; set; } = Array.Empty<string>();

        /// <summary>Which stream `Wind` is. "" is the scene's main one.</summary>
        public string WindStream { get; set; } = "";

        /// <summary>The velocity that `Velocity` and `TrySample` give, or null if the scene has none.</summary>
        public Wind Wind => Client.Scene?.FindWind(WindStream);

        /// <summary>
        /// As of the last `Draw`: (u, v, w, 1) in m/s in the fluid, and 0 elsewhere. Null with no picture.
        /// </summary>
        public ITexture Velocity { get; private set; }

        /// <summary>How the grid lies in `Velocity`.</summary>
        public Mosaic VelocityMosaic { get; private set; } = OneCell;

        /// <summary>Why this device cannot draw the scene, or "".</summary>
        public string Problem => NoPicture?[0].Detail ?? "";

        /// <summary>Why the picture cannot be trusted, or "".</summary>
        public string Status => notices.Urgent;

        /// <summary>
        /// From Unity's world to the grid's texture coordinates. A plane's third is the height above it.
        /// </summary>
        public Matrix4x4 WorldToUv =>
            Wind != null && Matrix4x4.Invert(Wind.Box.Matrix, out Matrix4x4 inverse)
                ? Anchor.ToScene * inverse
                : default;

        /// <summary>
        /// From the direction (u, v, w) to the motion seen in Unity's world, in its units a wall second.
        /// </summary>
        public Matrix4x4 VelocityToWorld => (Wind?.ToMotion ?? default) * Anchor.ToWorld;

        /// <summary>The feet of the user in the scene while they ride a mount, and otherwise null.</summary>
        public Rigid? Ride =>
            Client.Scene?.Motion is MotionLayer motion
            && motion.TryFindRidden(Client.Welcome?.Client, null, out var mount)
                ? mount.Floor
                : (Rigid?)null;

        /// <summary>What is said in place of the client's conditions while there is a `Problem`.</summary>
        internal Condition[] NoPicture { get; private set; }

        /// <summary>Whether every layer has its renderer.</summary>
        internal bool Built => stage?.Built ?? false;

        internal Menu Menu { get; set; }

        /// <summary>The flow at a point of Unity's world, as the motion seen there and as (u, v, w) in m/s.</summary>
        public bool TrySample(Vector3 world, out Vector3 motion, out Vector3 velocity)
        {
            velocity = default;
            bool found = Wind?.TrySample(Anchor.Point(world), out velocity) ?? false;
            motion = Vector3.TransformNormal(velocity, VelocityToWorld);
            return found;
        }

        /// <summary>Holds a pointer for this picture, given its tip and direction in Unity's world.</summary>
        public void Hold(string tool, Vector3 tip, Vector3 direction, float trigger) =>
            HoldInHand(Client.Scene?.FindControl(tool), Anchor.Point(tip), Anchor.Direction(direction), trigger);

        /// <summary>
        /// Drives what the user rides in this picture, along a direction of Unity's world of length 1 at most.
        /// </summary>
        public void Drive(Vector3 velocity)
        {
            if (velocity != default) Grip.Drive(velocity.Length() * Anchor.Direction(velocity));
        }

        /// <summary>
        /// Places the panels for a camera of the user's own, in Unity's world. A `Player` overrides it.
        /// </summary>
        public void Watch(Vector3 eye, Vector3 forward, bool stereo, float fieldOfView, float aspect, float nearClip)
        {
            if (Menu != null) return;
            Layout.Head = Rigid.Facing(Anchor.Point(eye), Anchor.Direction(forward));
            Layout.Feet = Ride ?? PanelLayout.Standing(Client.Scene?.Viewpoint ?? Viewpoint.Lobby);
            (Layout.Immersive, Layout.FieldOfView, Layout.Aspect) = (stereo, fieldOfView, aspect);
            Layout.NearClip = nearClip * Vector3.TransformNormal(forward, Anchor.ToScene).Length();
        }

        /// <summary>Call it once for each picture, after `Client.Update` and any input.</summary>
        public void Draw()
        {
            Grip.Send(Client, Layout.Head.Position, ServerClock.Local);
            Feedback.Update(Client, Grip, Layout.Head.Position);
            Layout.Begin();
            try { DrawScene(); }
            catch (NotSupportedException error)
            {
                Clear();
                NoPicture = new[] { OwnConditions.NoPicture.Filled(error.Message) };
            }
            notices.Update();
            Menu?.Draw();
            if (ShowNotices) notices.Draw();
        }

        public void Dispose()
        {
            Clear();
            notices.Dispose();
            Kit.Dispose();
        }

        /// <summary>
        /// As `Hold`, in the scene's axes. A hand also carries the tool's cut, which a mouse drags instead.
        /// </summary>
        internal void HoldInHand(Control tool, Vector3 tip, Vector3 direction, float trigger)
        {
            Grip.Hold(tool, tip, direction, trigger);
            if (trigger > 0.5f) Client.Scene?.CutOf(tool)?.Place(tip, direction);
        }

        internal bool Shows(Layer layer) => !layer.Hidden && Array.IndexOf(SkippedLayers, layer.Id) < 0;

        void DrawScene()
        {
            if (scene != Client.Scene || Kit.Graphics.TargetsLost)
            {
                Clear();
                (scene, NoPicture) = (Client.Scene, null);
                if (scene != null) stage = new Stage(scene, this, new Kit(Kit.Graphics, Anchor));
            }
            if (stage == null) return;
            stage.Fields.BeginPicture(scene, paced: Layout.Immersive);
            FieldTexture field = Wind is Wind wind ? stage.Fields.Velocity(wind.Stream) : null;
            (Velocity, VelocityMosaic) = field == null ? (null, OneCell) : (stage.SiVelocity.Of(field), field.Mosaic);
            if (ShowLayers) stage.Draw();
        }

        void Clear()
        {
            stage?.Dispose();
            (stage, Velocity) = (null, null);
        }
    }
}
